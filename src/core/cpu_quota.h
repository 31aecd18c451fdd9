#pragma once

#include <filesystem>

namespace knr {

// How many cores' worth of CPU time the control groups of this process allow, rounded up. A
// container with `--cpus 2` sees every core of its host, but gets 2. Without a quota it returns
// kMaxThreads. `root` is the folder that holds proc/ and sys/.
int CpuQuota(const std::filesystem::path& root = "/");

}  // namespace knr
