// After its first query, a planner allocates nothing. Counting malloc also catches Eigen's memory.
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "knr/core/threads.h"
#include "knr/envs/tasks.h"
#include "knr/planners/planner.h"

namespace {
std::atomic<int> allocations = 0;
}

// NOLINTBEGIN: these are the C library's names.
extern "C" void* __libc_malloc(size_t size);
extern "C" void* __libc_memalign(size_t alignment, size_t size);
extern "C" void* malloc(size_t size) { return ++allocations, __libc_malloc(size); }
extern "C" void* aligned_alloc(size_t alignment, size_t size) {
  return ++allocations, __libc_memalign(alignment, size);
}
// NOLINTEND

int main() {
  int failures = 0;
  knr::WithThreads(1, [&] {
    for (const knr::Task& task :
         {knr::Pendulum(), knr::RandomKnr({.states = 12, .controls = 4}, 1)}) {
      for (const std::string& name : knr::PlannerNames()) {
        knr::Random random(1);
        const knr::Vector x = task.start(random);
        const int at_start = allocations;
        const auto planner =
            knr::MakePlanner(task.problem.controls, {.name = name, .iterations = 5});
        planner->Plan(*task.dynamics, *task.problem.cost, x);
        const int after_first = allocations;
        for (int t = 1; t < 30; ++t) planner->Plan(*task.dynamics, *task.problem.cost, x, t, 30);
        const int later = allocations - after_first;
        std::printf("%s: %d at first, %d later\n", name.c_str(), after_first - at_start, later);
        failures += later != 0 || after_first == at_start ? 1 : 0;
      }
    }
  });
  return failures;
}
