#include <set>

#include "../episode_files.h"
#include "../result_folder.h"
#include "comparison.h"
#include "knr/core/internal/require.h"
#include "knr/core/threads.h"
#include "knr/experiment/config.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

std::vector<RunData> LoadFolder(const fs::path& folder) {
  Settings config = ReadConfig(folder / kConfigFile);
  if (!HasEpisodes(ToString(config["command"])))
    return {{folder, config, {}, ReadFigures(folder / kSummaryFile)}};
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
  // What a task decides, such as its horizon, is no difference worth a label: apart from the
  // task's name, only differences between runs of one task count.
  std::map<Value, const Settings*> first_of_task;
  std::set<std::string> keys;
  for (const RunData& run : runs) {
    const auto task = run.config.find("task.name");
    const Settings& first =
        *first_of_task.emplace(task == run.config.end() ? "" : task->second, &run.config)
             .first->second;
    for (const auto& [key, value] : run.config) {
      const auto other = first.find(key);
      if (other != first.end() && !SameValue(other->second, value)) keys.insert(key);
    }
  }
  if (first_of_task.size() > 1) keys.insert("task.name");
  for (const char* key : {"threads", "simd"}) keys.erase(key);
  return {keys.begin(), keys.end()};
}

}  // namespace knr
