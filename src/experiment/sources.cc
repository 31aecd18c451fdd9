#include "sources.h"

#include <set>

#include "config.h"
#include "core/require.h"
#include "knr/envs/mujoco.h"
#include "knr/experiment/registry.h"
#include "knr/io/record.h"
#include "result_folder.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

std::string FileOf(const std::string& key) { return key.substr(0, key.rfind(": ")); }

std::string Checksum(std::uint32_t crc) { return std::format("checksum {:08x}", crc); }

}  // namespace

void AddFileSource(const fs::path& path, Settings& sources) {
  if (fs::is_directory(path)) {
    for (const char* name : {kModelFile, kPolicyFile}) AddFileSource(path / name, sources);
  } else if (fs::is_regular_file(path)) {
    sources[path] = Checksum(Crc32(ReadFile(path, Record::kMaxBytes)));
  }
}

void AddTaskSources(const std::string& name, const Task& task, Settings& sources) {
  std::string model = name + ": its MuJoCo model";
  for (const auto& [key, values] : IsTaskFile(name) ? ReadEntries(name) : ConfigEntries()) {
    // The camera changes no result.
    if (key == "task.azimuth" || key == "task.elevation" || key == "task.follow") continue;
    std::string text;
    for (const Value& value : values) text += (text.empty() ? "" : ",") + ToString(value);
    sources[std::format("{}: {}", name, key)] = text;
    if (key == "task.mjcf") model = std::format("{}: the model in {}", name, text);
  }
  if (const auto* robot = dynamic_cast<const MujocoDynamics*>(task.dynamics.get())) {
    sources[model] = Checksum(robot->Checksum());
  }
}

void RequireSameSources(const Settings& saved, const Settings& now, const fs::path& folder) {
  std::set<std::string> files_before, files_now;
  for (const auto& [key, value] : saved) files_before.insert(FileOf(key));
  for (const auto& [key, value] : now) files_now.insert(FileOf(key));
  Settings all = saved;
  all.insert(now.begin(), now.end());
  for (const auto& [key, unused] : all) {
    if (!files_before.contains(FileOf(key)) || !files_now.contains(FileOf(key))) continue;
    const auto value = [&](const Settings& sources) {
      return sources.contains(key) ? ToString(sources.at(key)) : "not set";
    };
    Require(value(saved) == value(now),
            "cannot go on with {}: {} was {} and is now {}, so old and new results would not be "
            "alike. Undo the change, or choose another --out",
            folder.string(), key, value(saved), value(now));
  }
}

}  // namespace knr
