#include "cpu_quota.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

#include "knr/core/limits.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

// Version 2 of control groups writes no quota as "max", and version 1 as −1.
double CoresOf(const fs::path& group) {
  double quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::ceil(quota / period) : kMaxThreads;
}

}  // namespace

int CpuQuota(const fs::path& root) {
  double cores = kMaxThreads;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && !("," + controllers + ",").contains(",cpu,")) continue;
    // The quota of each group above ours holds too.
    fs::path group = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    cores = std::min(cores, CoresOf(group));
    for (const fs::path& part : fs::path(path).relative_path()) {
      cores = std::min(cores, CoresOf(group /= part));
    }
  }
  return static_cast<int>(cores);
}

}  // namespace knr
