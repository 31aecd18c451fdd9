#pragma once

#include <filesystem>
#include <string>

#include "experiment/config.h"

namespace knr {

inline constexpr int kMaxSweepRuns = 1'000'000;

struct SlurmOptions {
  std::string partition, time, memory, account, qos;
  int cores = 1;
  int jobs = 999;  // with the report's, a thousand

  void List(Fields& fields);
};

// A command, its fixed options, and a grid over others.
struct SweepFile {
  std::string command = "run";
  Settings fixed;
  ConfigEntries grid;  // under the keys as they were written
  SlurmOptions slurm;

  // `overrides` replace fixed options, and those of `slurm`.
  static SweepFile Read(const std::filesystem::path& path, const Settings& overrides = {});
  static SweepFile FromEntries(const ConfigEntries& entries, const Settings& overrides = {});
  std::string Toml() const;

  int runs() const;
  // The last key of the grid counts fastest.
  Settings RunSettings(int index) const;
  // The run's folder. It follows from the run's values alone, so that the grid may grow.
  std::string RunName(int index) const;
};

}  // namespace knr
