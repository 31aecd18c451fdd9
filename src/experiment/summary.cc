#include "summary.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/require.h"
#include "knr/core/simd.h"
#include "knr/core/threads.h"
#include "knr/experiment/outcome.h"
#include "knr/io/files.h"

namespace knr {
namespace {

std::string CpuName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

}  // namespace

std::string Version() { return KNR_VERSION; }

Summary::Summary() {
  Set("version", Version());
  Set("cpu", CpuName());
  Set("simd", InstructionSet());
  Set("threads", ThreadCount());
}

void AddChoices(const std::vector<Choice>& choices, Summary& summary) {
  for (const Choice& choice : choices) {
    std::visit([&](const auto& value) { summary.Set({"choices", choice.name, "value"}, value); },
               choice.value);
    summary.Set({"choices", choice.name, "reason"}, choice.reason);
    summary.Set({"choices", choice.name, "option"}, choice.option);
  }
}

SavedSummary ReadSummary(const std::filesystem::path& path) {
  const auto root = nlohmann::json::parse(ReadFile(path, 1 << 30), nullptr, false);
  Require(root.is_object(), "{} is damaged", path.string());
  std::map<std::string, double> figures;
  for (const auto& [key, node] : root.items()) {
    if (key == "seed" || key == "threads") continue;
    if (node.is_number()) figures[key] = node.get<double>();
    if (node.is_boolean()) figures[key] = node.get<bool>() ? 1 : 0;
    if (node.is_null()) figures[key] = std::nan("");
  }
  Settings sources;
  const auto text = [](const nlohmann::json& node) {
    return node.is_string() ? node.get<std::string>() : node.dump();
  };
  if (root.contains("sources")) {
    for (const auto& [key, node] : root["sources"].items()) sources[key] = text(node);
  }
  return {figures, text(root.value("version", nlohmann::json(""))), sources};
}

std::string Summary::Json() const {
  using Node = nlohmann::ordered_json;
  Node root;
  for (const auto& [path, entry] : entries_) {
    Node* node = &root;
    for (const auto& key : path) node = std::visit([&](const auto& k) { return &(*node)[k]; }, key);
    const auto assign = [&](const auto& held) { *node = held; };
    if (const auto* value = std::get_if<Value>(&entry)) {
      std::visit(assign, *value);
    } else if (const auto* numbers = std::get_if<Vector>(&entry)) {
      assign(*numbers);
    } else {
      assign(std::get<std::vector<bool>>(entry));
    }
  }
  return root.dump(2, ' ', false, Node::error_handler_t::replace) + "\n";
}

}  // namespace knr
