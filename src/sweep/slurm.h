#pragma once

#include <filesystem>

#include "commands/job.h"
#include "sweep_file.h"

namespace knr {

// Submits a job array whose jobs are the shards of the sweep in `folder`, and a job that collects
// the results once they have all ended. The jobs run this very program.
Outcome SubmitToSlurm(const SweepFile& sweep, const std::filesystem::path& folder,
                      std::vector<std::string> program);

}  // namespace knr
