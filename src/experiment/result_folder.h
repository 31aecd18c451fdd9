#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "knr/io/files.h"

namespace knr {

inline constexpr char kConfigFile[] = "config.toml";
inline constexpr char kSummaryFile[] = "summary.json";  // written last, so it marks finished work
inline constexpr char kLockFile[] = ".lock";
inline constexpr char kReportFile[] = "report.html";
inline constexpr char kModelFile[] = "model.knr";
inline constexpr char kPolicyFile[] = "policy.knr";
inline constexpr char kEpisodesFile[] = "episodes.csv";
inline constexpr char kTrajectoriesFile[] = "trajectories.csv";

// Whether the paths are one folder of results.
inline bool IsResultFolder(const std::vector<std::string>& paths) {
  return paths.size() == 1 &&
         std::filesystem::exists(std::filesystem::path(paths[0]) / kConfigFile);
}

// Makes a new folder under runs/, named after `label` and the time.
std::filesystem::path NewFolder(std::string_view label);

// Makes the folder if need be, and locks it against other processes. Throws if it holds anything,
// unless `may_resume` and it is a result folder.
FileLock ClaimFolder(const std::filesystem::path& folder, bool may_resume,
                     FileLock::Mode mode = FileLock::Mode::kExclusive);

// Removes what a killed writer left half written. For the holder of the exclusive lock.
void RemovePartialFiles(const std::filesystem::path& folder);

// A file name that stands for the text: the text itself if it is short and plain, else a plain part
// of it and its hash.
std::string SafeName(std::string_view text);

}  // namespace knr
