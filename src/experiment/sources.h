#pragma once

#include <filesystem>
#include <string>

#include "knr/core/fields.h"
#include "knr/envs/task.h"

// A result depends on its options, and on its sources: the files that the options name, and the
// user's code. Sources are kept as settings, with a checksum under a file's path and a value under
// "PATH: KEY", so that runs are never resumed or pooled across a change in them.
namespace knr {

// The checksum of a file, or of the saved model and policy in a result folder.
void AddFileSource(const std::filesystem::path& path, Settings& sources);

// The entries of the task's file, if `name` is one, and the checksum of its MuJoCo model.
void AddTaskSources(const std::string& name, const Task& task, Settings& sources);

// Throws, naming what changed, if a file that both know of differs.
void RequireSameSources(const Settings& saved, const Settings& now,
                        const std::filesystem::path& folder);

}  // namespace knr
