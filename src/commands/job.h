#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "experiment/progress.h"
#include "knr/core/fields.h"
#include "knr/experiment/outcome.h"
#include "knr/experiment/registry.h"

// The commands as functions: each takes settings, and fills a result folder.
namespace knr {

struct JobRequest {
  std::string command;  // "run", "plan", or another of the command line's, except "sweep"
  Settings settings;
  std::filesystem::path folder = {};  // empty for a new one under runs/
  // Goes on with what the folder holds. Settings that are not given are the folder's, and one that
  // would change the results is refused.
  bool resume = false;
  Settings sources = {};  // beside those that the job finds itself (sources.h)
};

Outcome RunJob(const Registry& registry, const JobRequest& request, const Progress& progress = {});

// Every option of a command, for the named task, as a Markdown table.
std::string DescribeOptions(const Registry& registry, const std::string& command,
                            const Settings& settings);

// The tasks and their sizes, as a table and as JSON. It writes no folder.
Outcome ListTasks(const Registry& registry);

}  // namespace knr
