#include "sweep_file.h"

#include <algorithm>
#include <set>

#include "commands/commands.h"
#include "core/require.h"
#include "experiment/result_folder.h"
#include "knr/core/limits.h"

namespace knr {
namespace {

// The text "3..5" stands for 3, 4 and 5.
std::vector<Value> Expanded(const std::string& key, const std::vector<Value>& values) {
  std::vector<Value> expanded;
  for (const Value& value : values) {
    const std::string text = ToString(value);
    const size_t dots = text.find("..");
    const Value from = ParseValue(text.substr(0, dots));
    const Value to = dots == text.npos ? Value("") : ParseValue(text.substr(dots + 2));
    const auto *first = std::get_if<std::int64_t>(&from), *last = std::get_if<std::int64_t>(&to);
    if (!first || !last) {
      expanded.push_back(value);
      continue;
    }
    const double count = static_cast<double>(*last) - static_cast<double>(*first) + 1;
    Require(count >= 1 && count + static_cast<double>(expanded.size()) <= kMaxSweepRuns,
            "grid.{} has the range {}; it must hold from 1 to {} values", key, text, kMaxSweepRuns);
    for (int i = 0; i <= *last - *first; ++i) expanded.emplace_back(*first + i);
  }
  Require(!expanded.empty(), "grid.{} has no values", key);
  std::set<std::string> seen;
  for (const Value& value : expanded) {
    Require(seen.insert(ToString(value)).second, "grid.{} has {} twice", key, FormatValue(value));
  }
  return expanded;
}

}  // namespace

void SlurmOptions::List(Fields& fields) {
  fields.Add("partition", partition, "sbatch's --partition.");
  fields.Add("time", time, "sbatch's --time, for each job.");
  fields.Add("memory", memory, "sbatch's --mem.");
  fields.Add("account", account, "sbatch's --account.");
  fields.Add("qos", qos, "sbatch's --qos.");
  fields.Add("cores", cores, 1, kMaxThreads, "The cores of each job.");
  fields.Add("jobs", jobs, 1, kMaxSweepRuns, "At most this many jobs share the runs.");
}

SweepFile SweepFile::Read(const std::filesystem::path& path, const Settings& overrides) {
  return FromEntries(ReadEntries(path), overrides);
}

SweepFile SweepFile::FromEntries(const ConfigEntries& entries, const Settings& overrides) {
  SweepFile file;
  ConfigEntries fixed, slurm;
  for (const auto& [key, values] : entries) {
    if (key.starts_with("grid.")) {
      file.grid.emplace_back(key.substr(5), Expanded(key.substr(5), values));
    } else if (key.starts_with("fixed.")) {
      fixed.emplace_back(key.substr(6), values);
    } else if (key.starts_with("slurm.")) {
      slurm.emplace_back(key, values);
    } else if (key == "command") {
      file.command = ToString(ToSettings({{key, values}}).at(key));
    } else {
      FailUnknown("part of a sweep file", key.substr(0, key.find('.')),
                  {"command", "fixed", "grid", "slurm"});
    }
  }
  if (file.command != "run" && file.command != "plan" && HasEpisodes(file.command)) {
    FailUnknown("command for a sweep", file.command,
                {"run", "plan", "adapt", "certify", "imitate"});
  }
  file.fixed = ToSettings(fixed);
  Settings cluster = ToSettings(slurm);
  for (const auto& [key, value] : overrides)
    (key.starts_with("slurm.") ? cluster : file.fixed)[key] = value;
  FieldsOf("slurm", file.slurm).Set(cluster);

  double runs = 1;
  std::set<std::string> keys;
  for (const auto& [key, values] : file.grid) {
    Require(keys.insert(FullKey(key)).second, "{} is in the grid twice", key);
    Require(!file.fixed.contains(FullKey(key)), "{} is both fixed and in the grid", key);
    Require(key != "simd", "simd holds for a whole process, so it cannot be in the grid");
    runs *= static_cast<double>(values.size());
  }
  Require(runs <= kMaxSweepRuns, "the grid has {} runs; the limit is {}", runs, kMaxSweepRuns);
  return file;
}

std::string SweepFile::Toml() const {
  std::string text = std::format("command = {}\n\n[fixed]\n", FormatValue(command));
  for (const auto& [key, value] : fixed)
    text += std::format("{} = {}\n", FormatKey(key), FormatValue(value));
  text += "\n[grid]\n";
  for (const auto& [key, values] : grid) {
    text += FormatKey(key) + " = [";
    for (const Value& value : values)
      text += (&value == values.data() ? "" : ", ") + FormatValue(value);
    text += "]\n";
  }
  SlurmOptions options = slurm;
  return text + FormatConfig(FieldsOf("slurm", options).Get());
}

int SweepFile::runs() const {
  int count = 1;
  for (const auto& [key, values] : grid) count *= static_cast<int>(values.size());
  return count;
}

Settings SweepFile::RunSettings(int index) const {
  Settings settings = fixed;
  for (auto axis = grid.rbegin(); axis != grid.rend(); ++axis) {
    const int count = static_cast<int>(axis->second.size());
    settings[FullKey(axis->first)] = axis->second[index % count];
    index /= count;
  }
  return settings;
}

std::string SweepFile::RunName(int index) const {
  std::string name;
  for (const auto& [key, value] : RunSettings(index)) {
    if (fixed.contains(key)) continue;
    const std::string short_key = key.ends_with(".name") ? key.substr(0, key.size() - 5) : key;
    name += std::format("{}{}={}", name.empty() ? "" : ",", short_key, ToString(value));
  }
  return name.empty() ? "run" : SafeName(name);
}

}  // namespace knr
