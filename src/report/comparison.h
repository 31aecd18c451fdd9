#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "job_result.h"
#include "knr/experiment/episodes.h"

namespace knr {

// The episodes of one run, or of one planner of `knr plan`.
struct RunData {
  std::filesystem::path folder;
  Settings config;
  RegretCurve curve;
  std::map<std::string, double> figures = {};  // the numbers in its summary, if it has no episodes
};

// Reads result folders, in order.
std::vector<RunData> LoadRuns(const std::vector<std::filesystem::path>& folders);

// The options in which runs differ, other than those that do not change a run's results.
std::vector<std::string> VaryingKeys(const std::vector<const RunData*>& runs);
std::vector<std::string> VaryingKeys(const std::vector<RunData>& runs);

// Groups runs that differ only in their seed, and compares the groups. Writes into `folder`
// episodes.csv, with a column for each of `keys`, groups.csv and figures/.
JobResult Compare(const std::string& title, std::vector<RunData> runs,
                  const std::vector<std::string>& keys, const std::filesystem::path& folder);

}  // namespace knr
