#include "knr/core/threads.h"

#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <optional>
#include <utility>

#include "cpu_quota.h"
#include "knr/core/limits.h"
#include "require.h"

namespace knr {
namespace {

// A forked child has none of TBB's threads, but it has the locks that they held. So once TBB has
// started, a child never calls it, and works on one thread.
std::atomic<bool> forked = false;

void WatchForForks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

// While one lives, this thread is in an arena whose size knr has chosen, so no quota applies.
class SizedArena {
 public:
  SizedArena() = default;
  SizedArena(const SizedArena&) = delete;
  SizedArena& operator=(const SizedArena&) = delete;
  ~SizedArena() { inside_ = outer_; }

  static bool inside() { return inside_; }

 private:
  static inline thread_local bool inside_ = false;
  bool outer_ = std::exchange(inside_, true);
};

}  // namespace

struct Threads::Arena {
  std::optional<tbb::global_control> allow_more;
  tbb::task_arena arena;
};

Threads::Threads(int count) {
  Require(count >= 0 && count <= kMaxThreads, "threads is {}; it must be from 0 to {}", count,
          kMaxThreads);
  if (count == 0 || count == ThreadCount() || forked) return;
  WatchForForks();
  arena_.reset(new Arena, [](Arena* arena) {
    if (!forked) delete arena;
  });
  // Unless told otherwise, TBB starts no more threads than there are cores.
  if (count > tbb::info::default_concurrency()) {
    arena_->allow_more.emplace(tbb::global_control::max_allowed_parallelism, count);
  }
  arena_->arena.initialize(count);
}

void Threads::Run(const std::function<void()>& work) const {
  if (!arena_ || forked) return work();
  arena_->arena.execute([&] {
    const SizedArena sized;
    work();
  });
}

int ThreadCount() {
  static const int quota = CpuQuota();
  if (forked) return 1;
  const int available = tbb::this_task_arena::max_concurrency();
  return SizedArena::inside() ? available : std::min(available, quota);
}

void internal::ParallelFor(int count, const std::function<void(int, int)>& body) {
  const int threads = count > 1 ? ThreadCount() : 1;
  if (threads == 1) {
    for (int i = 0; i < count; ++i) body(i, 0);
    return;
  }
  WatchForForks();
  const auto loop = [&] {
    // A thread that waits here must not start another item of an outer loop.
    tbb::this_task_arena::isolate([&] {
      // In an outer loop's context, that loop's failure would end this one early, with no error.
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(
          0, count,
          [&](int i) {
            const SizedArena sized;
            body(i, tbb::this_task_arena::current_thread_index());
          },
          tbb::simple_partitioner(), context);
    });
  };
  if (threads == tbb::this_task_arena::max_concurrency()) return loop();
  static auto* const within_quota = new tbb::task_arena(threads);  // kept until the process ends
  within_quota->execute(loop);
}

}  // namespace knr
