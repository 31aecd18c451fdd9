// After their first step planners and policies allocate nothing, and adaptive controllers never do.
// Counting malloc also catches Eigen's memory.
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "knr/adaptive/adaptive_controller.h"
#include "knr/core/threads.h"
#include "knr/envs/tasks.h"
#include "knr/features/maps.h"
#include "knr/imitation/imitate.h"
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

namespace {

// Calls step(t) for t from `first` to 300, and says whether that allocated.
bool Allocates(const std::string& name, int first, const std::function<void(int)>& step) {
  for (int t = 0; t < first; ++t) step(t);
  const int before = allocations;
  for (int t = first; t < 300; ++t) step(t);
  const int count = allocations - before;
  std::printf("%s: %d\n", name.c_str(), count);
  return count != 0;
}

bool PlannersAllocate() {
  bool any = false;
  for (const knr::Task& task :
       {knr::Pendulum(), knr::RandomKnr({.states = 12, .controls = 4}, 1)}) {
    for (const std::string& name : knr::PlannerNames()) {
      knr::Random random(1);
      const knr::Vector x = task.start(random);
      const auto planner = knr::MakePlanner(task.problem.controls, {.name = name});
      any |= Allocates(
          name, 1, [&](int t) { planner->Plan(*task.dynamics, *task.problem.cost, x, t, 300); });
    }
  }
  return any;
}

bool ControllersAllocate() {
  using knr::Law;
  bool any = false;
  const knr::Matrix rows = knr::Random(1).Normal(303, 3), b = knr::Random(2).Normal(3, 2);
  for (const Law law : {Law::kGradient, Law::kNewton, Law::kRls, Law::kVelocityGradient}) {
    for (const bool shared : {false, true}) {
      knr::AdaptiveController controller(
          {knr::FourierFeatures(knr::Kernel::kGaussian, {1, 1, 1}, 100, 1),
           knr::Space::Unbounded(2), b, shared},
          {.law = law, .radius = 0.5, .forgetting = 0.99});
      any |= Allocates("adaptive", 0, [&](int t) {
        controller.Act(rows[t]);
        controller.Observe(
            {rows[t + 1], rows[t + 2], t % 2 == 0 ? b.ref() : knr::ConstMatrixRef(), rows[t + 3]});
      });
    }
  }
  return any;
}

bool PoliciesAllocate() {
  const knr::Matrix x = knr::Random(1).Normal(300, 3);
  const knr::LearnedPolicy policy = knr::Clone(knr::Space::Unbounded(3), knr::Space::Unbounded(3),
                                               x, x, {.method = knr::Method::kBc, .steps = 1});
  knr::Matrix u(1, 3);
  knr::Scratch scratch;
  return Allocates("policy", 1, [&](int t) { policy.Evaluate(x.Rows(t, 1), u, scratch); });
}

}  // namespace

int main() {
  bool failed = false;
  knr::WithThreads(1, [&] {
    const bool counts =
        Allocates("the counter itself", 0, [](int t) { knr::Random(t).Normal(2, 2); });
    failed = !counts || PlannersAllocate() || ControllersAllocate() || PoliciesAllocate();
  });
  return failed ? 1 : 0;
}
