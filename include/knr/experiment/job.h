#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "knr/core/fields.h"
#include "knr/experiment/registry.h"

// The commands as functions: each takes settings, and fills a result folder.
namespace knr {

class Interrupted : public std::runtime_error {
 public:
  Interrupted()
      : std::runtime_error(
            "interrupted. What had finished is kept: `knr run` goes on with --resume, and a sweep "
            "when it is run again") {}
};

// How a command tells of its progress, and is told to stop. The calls never overlap.
struct Progress {
  std::function<void(std::int64_t done, std::int64_t total, const std::string& note)> advance =
      [](std::int64_t, std::int64_t, const std::string&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  const std::atomic<bool>* stop = nullptr;

  // Throws Interrupted once `stop` is set.
  void CheckStop() const {
    if (stop && stop->load(std::memory_order_relaxed)) throw Interrupted();
  }
};

using TextTable = std::vector<std::vector<std::string>>;  // the first row is the header

struct Outcome {
  std::filesystem::path folder;
  std::string summary;  // the text of summary.json
  TextTable table;
  bool failed = false;    // whether some of the work did
  std::string note = {};  // a sentence to print below the table
};

struct JobRequest {
  std::string command;  // "run", "plan", or another of the command line's, except "sweep"
  Settings settings;
  std::filesystem::path folder = {};  // empty for a new one under runs/
  // Goes on with what the folder holds. Settings that are not given are the folder's, and one that
  // would change the results is refused.
  bool resume = false;
};

Outcome RunJob(const Registry& registry, const JobRequest& request, const Progress& progress = {});

struct SweepRequest {
  std::filesystem::path file;
  Settings settings = {};             // override the file's fixed options
  std::filesystem::path folder = {};  // empty for runs/ and the file's name
  int shard = 1;                      // this process takes the runs shard, shard + shards, ...
  int shards = 1;
  bool run = true;      // whether to run what is unfinished,
  bool collect = true;  // and whether to write the sweep's own table and report
  bool slurm = false;   // submits both to Slurm instead
  // The words that start the command in Slurm's jobs; empty for the running program.
  std::vector<std::string> program = {};
};

Outcome RunSweep(const Registry& registry, const SweepRequest& request,
                 const Progress& progress = {});

// Every option of a command, for the named task, as a Markdown table.
std::string DescribeOptions(const Registry& registry, const std::string& command,
                            const Settings& settings);

// The tasks and their sizes, as a table and as JSON. It writes no folder.
Outcome ListTasks(const Registry& registry);

std::string Version();

}  // namespace knr
