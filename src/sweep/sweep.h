#pragma once

#include "commands/job.h"

namespace knr {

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

// The table and the report of these runs, with a column for each of `keys`, written into `folder`.
Outcome CollectRuns(const std::vector<std::filesystem::path>& runs,
                    const std::vector<std::string>& keys, const std::filesystem::path& folder);

}  // namespace knr
