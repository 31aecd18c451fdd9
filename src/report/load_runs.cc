#include <ranges>
#include <set>

#include "comparison.h"
#include "core/require.h"
#include "experiment/config.h"
#include "experiment/episode_files.h"
#include "experiment/result_folder.h"
#include "knr/core/threads.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

std::vector<RunData> LoadFolder(const fs::path& folder) {
  Settings config = ReadConfig(folder / kConfigFile);
  // Runs are alike only if their version and their sources are too, so these count as options.
  const SavedSummary summary = ReadSummary(folder / kSummaryFile);
  config["version"] = summary.version;
  if (config["command"] == Value("learn")) config["command"] = "run";  // Python's parts are sources
  const std::string task = config.contains("task.name") ? ToString(config["task.name"]) + ": " : "";
  for (const auto& [key, value] : summary.sources) {
    config.emplace(key.starts_with(task) ? key.substr(task.size()) : key, value);
  }
  if (!HasEpisodes(ToString(config["command"]))) return {{folder, config, {}, summary.figures}};
  if (config["command"] != Value("plan"))
    return {{folder, config, ReadEpisodes(folder / kEpisodesFile)}};
  std::vector<RunData> runs;
  for (const std::string& name : SplitNames(ToString(config["planner.name"]))) {
    config["planner.name"] = name;
    runs.push_back({folder, config, ReadEpisodes(folder / SafeName(name) / kEpisodesFile)});
  }
  return runs;
}

}  // namespace

std::vector<RunData> LoadRuns(const std::vector<fs::path>& folders) {
  std::vector<std::vector<RunData>> loaded(folders.size());
  ParallelFor(static_cast<int>(folders.size()),
              [&](int i, int) { loaded[i] = LoadFolder(folders[i]); });
  std::vector<RunData> runs;
  for (auto& some : loaded) {
    for (RunData& run : some) {
      if (!run.curve.empty() || !run.figures.empty()) runs.push_back(std::move(run));
    }
  }
  return runs;
}

std::vector<std::string> VaryingKeys(const std::vector<RunData>& runs) {
  return VaryingKeys(runs | std::views::transform([](const RunData& run) { return &run; }) |
                     std::ranges::to<std::vector>());
}

std::vector<std::string> VaryingKeys(const std::vector<const RunData*>& runs) {
  // What a task decides, such as its horizon, is no difference worth a label: apart from the
  // task's name, only differences between runs of one task count.
  std::map<Value, Settings> first_values;  // of each task
  // Other commands, versions and agents have other options. Within one kind, a missing key is a
  // difference.
  std::map<std::array<Value, 4>, const Settings*> first_runs;
  std::set<std::string> keys;
  for (const RunData* pointer : runs) {
    const RunData& run = *pointer;
    const Value task = run.config.contains("task.name") ? run.config.at("task.name") : "";
    Settings& values = first_values[task];
    const std::array kind = {task, run.config.at("command"), run.config.at("version"),
                             run.config.contains("agent.name") ? run.config.at("agent.name") : ""};
    const Settings& first = *first_runs.emplace(kind, &run.config).first->second;
    for (const auto& [key, value] : run.config) {
      const Value& earlier = values.try_emplace(key, value).first->second;
      if (!SameValue(earlier, value) || !first.contains(key)) keys.insert(key);
    }
    for (const auto& [key, value] : first) {
      if (!run.config.contains(key)) keys.insert(key);
    }
  }
  if (first_values.size() > 1) keys.insert("task.name");
  for (const char* key : {"threads", "simd"}) keys.erase(key);
  return {keys.begin(), keys.end()};
}

}  // namespace knr
