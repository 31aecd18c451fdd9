#pragma once

#include <filesystem>

#include "knr/experiment/outcome.h"
#include "knr/experiment/registry.h"

namespace knr {

// A sweep file (docs/experiments.md), as a value.
struct SweepOptions {
  std::string command = "run";
  Settings fixed = {};
  // The text "1..10" stands for that range of numbers.
  std::vector<std::pair<std::string, std::vector<Value>>> grid = {};
};

// As `knr sweep`: runs what is unfinished in the folder, on all threads, and writes report.html and
// figures/ there (examples/new_rule.cc). Throws if a run failed.
Outcome Sweep(const Registry& registry, const SweepOptions& options,
              const std::filesystem::path& folder);

}  // namespace knr
