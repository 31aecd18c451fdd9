#include "distillation.h"

#include "knr/core/repeated.h"
#include "knr/core/statistics.h"

namespace knr {

ImitationTask::Setup Distillation::Make(std::uint64_t /*seed*/) const {
  const Task& task = loop_.task();
  const auto make_expert = [this](std::uint64_t seed) -> Expert {
    return [this, act = loop_.MakeLaw(seed)](ConstMatrixRef x, int time, MatrixRef u) {
      Copy(act(x[0], time * loop_.repeat()), u[0]);
    };
  };
  return {.problem = {task.problem.observations, task.problem.controls, loop_.model(), make_expert,
                      HeldSteps(task.problem.steps, loop_.repeat())},
          .start = task.start,
          .truth = Repeated(task.dynamics, loop_.repeat()),
          .scene = task.scene};
}

// The trials' controls are applied again, to get the rewards of every single step.
ImitationTask::Verdict Distillation::Judge(const Setup& /*setup*/, const Trials& trials,
                                           std::uint64_t seed) const {
  Verdict verdict;
  const auto judge = [&](const char* key, const char* title,
                         const std::vector<Demonstration>& all) {
    Vector returns;
    for (const Demonstration& one : all) {
      Task from_there = loop_.task();
      from_there.noise = 0;
      from_there.state_noise.clear();
      from_there.start = [&](Random&) { return Matrix(one.states.Rows(0, 1)).values(); };
      const ControlLaw again = [&](ConstVectorRef, int time) {
        return one.applied[std::min(time / loop_.repeat(), one.applied.rows() - 1)];
      };
      const Episode episode = Play(from_there, again, seed, 1, {});
      if (returns.empty()) verdict.replays.push_back({title, episode});
      returns.push_back(episode.Return());
    }
    verdict.figures.emplace_back(key, Mean(returns));
  };
  judge("policy_return", "The policy", trials.policy);
  judge("planner_return", "The planner", trials.expert);
  return verdict;
}

}  // namespace knr
