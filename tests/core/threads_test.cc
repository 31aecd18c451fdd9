#include "knr/core/threads.h"

#include <gtest/gtest.h>
#include <tbb/task_group.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "core/cpu_quota.h"
#include "knr/core/limits.h"

namespace knr {
namespace {

int ItemsRun(int count) {
  std::atomic<int> items = 0;
  ParallelFor(count, [&](int, int) { ++items; });
  return items;
}

TEST(Threads, ALoopRunsWholeInAUsersCancelledGroup) {
  WithThreads(2, [] {
    tbb::task_group group;
    int items = 0;
    group.run_and_wait([&] {
      group.cancel();
      items = ItemsRun(1000);
    });
    EXPECT_EQ(items, 1000);
  });
}

TEST(Threads, ALoopRunsWholeAfterItsNeighbourFailed) {
  std::atomic<int> started = 0, items = 0;
  const auto body = [&](int i, int) {
    for (++started; started < 2;) std::this_thread::yield();
    if (i == 0) throw std::runtime_error("the first item fails");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    items = ItemsRun(1000);
  };
  EXPECT_THROW(WithThreads(2, [&] { ParallelFor(2, body); }), std::runtime_error);
  EXPECT_EQ(items, 1000);
}

TEST(Threads, AForkedChildWorksOnOneThread) {
  const Threads threads(3);
  threads.Run([] { ItemsRun(100); });
  const auto child = [&] {
    threads.Run([] { std::_Exit(ThreadCount() == 1 && ItemsRun(100) == 100 ? 0 : 1); });
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

int QuotaOf(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "knr-quota-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const int quota = CpuQuota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(CpuQuota, IsTheLeastOfTheGroupsAbove) {
  EXPECT_EQ(QuotaOf({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "150000 100000\n"}}),
            2);
  EXPECT_EQ(QuotaOf({{"proc/self/cgroup", "0::/pods/a:b\n"},
                     {"sys/fs/cgroup/pods/cpu.max", "300000 100000\n"},
                     {"sys/fs/cgroup/pods/a:b/cpu.max", "max 100000\n"}}),
            3);
  EXPECT_EQ(QuotaOf({{"proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/1f\n"},
                     {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
                     {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            1);
  EXPECT_EQ(QuotaOf({{"proc/self/cgroup", "4:cpu:/\n"},
                     {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                     {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            kMaxThreads);
}

}  // namespace
}  // namespace knr
