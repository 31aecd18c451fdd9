#include "knr/core/threads.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

#include "knr/core/internal/require.h"
#include "knr/core/limits.h"

namespace knr {

struct Threads::Arena {
  std::optional<tbb::global_control> allow_more;
  tbb::task_arena arena;
};

Threads::Threads(int count) {
  Require(count >= 0 && count <= kMaxThreads, "threads is {}; it must be from 0 to {}", count,
          kMaxThreads);
  if (count == 0 || count == ThreadCount()) return;
  arena_ = std::make_shared<Arena>();
  // Unless told otherwise, TBB starts no more threads than there are cores.
  if (count > tbb::info::default_concurrency()) {
    arena_->allow_more.emplace(tbb::global_control::max_allowed_parallelism, count);
  }
  arena_->arena.initialize(count);
}

void Threads::Run(const std::function<void()>& work) const {
  arena_ ? arena_->arena.execute(work) : work();
}

int ThreadCount() { return tbb::this_task_arena::max_concurrency(); }

void internal::ParallelFor(int count, const std::function<void(int, int)>& body) {
  if (count <= 1 || ThreadCount() == 1) {
    for (int i = 0; i < count; ++i) body(i, 0);
    return;
  }
  // Isolated, so that a thread that waits here does not start another item of an outer loop.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(
        0, count, [&](int i) { body(i, tbb::this_task_arena::current_thread_index()); },
        tbb::simple_partitioner());
  });
}

}  // namespace knr
