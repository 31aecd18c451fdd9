#include "core/require.h"
#include "experiment/result_folder.h"
#include "knr/core/statistics.h"
#include "knr/core/threads.h"
#include "knr/imitation/learned_policy.h"
#include "sources.h"

namespace knr {
namespace {

// The same observation, with its angles on the turn that is nearest to `near`.
Vector Near(const Space& space, ConstVectorRef x, ConstVectorRef near) {
  Vector moved(x.begin(), x.end());
  for (const int j : space.angles) moved[j] = near[j] + WrapAngle(x[j] - near[j]);
  return moved;
}

Episode PlayLoop(const ClosedLoopTask& loop, std::uint64_t seed, int index,
                 const Progress& progress) {
  return Play(loop.task, loop.make_law(DeriveSeed(seed, "controller", index)), seed, index + 1,
              progress);
}

}  // namespace

ClosedLoopTask LoadLoop(const Registry& registry, const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / kPolicyFile)) {
    const Record record = Record::Load(folder / kPolicyFile, "policy");
    Require(
        record.Has("run.task.name"),
        "the policy in {} was not distilled from a run, so there is no task to close its loop with",
        folder.string());
    const AgentOptions options = AgentOptionsOf(record.GetSettings("run"));
    const Task task = TaskOf(registry, record.GetSettings("run"));
    const auto policy = std::make_shared<LearnedPolicy>(LearnedPolicy::Load(record));
    Require(policy->states() == task.problem.observations.size(),
            "the policy does not fit its task");
    const int repeat = options.model.Settled().repeat;
    const auto make = [policy, repeat](std::uint64_t) -> ControlLaw {
      return [=, u = Vector(policy->controls().size()), scratch = Scratch()](ConstVectorRef x,
                                                                             int time) mutable {
        if (time % repeat == 0) policy->Evaluate(AsRow(x), AsMutableRow(u), scratch);
        return ConstVectorRef(u);
      };
    };
    return {task, make};
  }
  const auto loop = std::make_shared<LearnedLoop>(registry, folder);
  return {loop->task(), [loop](std::uint64_t seed) { return loop->MakeLaw(seed); }};
}

Vector FindGoal(const ClosedLoopTask& loop, std::uint64_t seed, const Progress& progress) {
  constexpr int kTrials = 9;
  const Space& space = loop.task.problem.observations;
  Matrix ends(kTrials, space.size());
  ParallelFor(kTrials, [&](int i, int) {
    const Episode episode = PlayLoop(loop, DeriveSeed(seed, "goal"), i, progress);
    Copy(episode.observations[episode.steps()], ends[i]);
  });
  for (int i = 1; i < kTrials; ++i) Copy(Near(space, ends[i], ends[0]), ends[i]);
  Vector goal(space.size());
  for (int j = 0; j < space.size(); ++j) goal[j] = Quantile(Matrix(ends.Cols(j, 1)).values(), 0.5);
  return goal;
}

Path PathOf(const ClosedLoopTask& loop, const Vector& goal, std::uint64_t seed, int index,
            const Progress& progress) {
  RequireFinite("the equilibrium", goal, loop.task.problem.observations.size());
  Matrix x = PlayLoop(loop, DeriveSeed(seed, "evidence"), index, progress).observations;
  for (int t = 0; t < x.rows(); ++t) Copy(Near(loop.task.problem.observations, x[t], goal), x[t]);
  return EvenPath(std::move(x), 1);
}

}  // namespace knr
