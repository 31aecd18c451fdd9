#include "knr/envs/task.h"

#include <numeric>
#include <stdexcept>

#include "knr/core/internal/require.h"
#include "knr/core/linalg.h"
#include "mujoco/failure.h"

namespace knr {

double Episode::Return() const { return std::accumulate(rewards.begin(), rewards.end(), 0.0); }

void Task::Validate() const {
  problem.Validate();
  if (!dynamics || !start || !problem.cost) Fail("a task needs dynamics, a start and a cost");
  Require(problem.steps > 0, "a task needs a positive number of steps");
  Require(dynamics->states() >= problem.observations.size() &&
              dynamics->controls() == problem.controls.size(),
          "the dynamics have {} states and {} controls, for {} observations and {} controls",
          dynamics->states(), dynamics->controls(), problem.observations.size(),
          problem.controls.size());
  Require(noise >= 0 && std::isfinite(noise), "noise is {}; it must not be negative", noise);
}

Simulation::Simulation(const Task& task, std::uint64_t seed, int episode)
    : task_(task), cost_(task.CostOf(episode)), noise_(seed, "system noise", episode) {
  Task checked = task;
  checked.problem.cost = cost_;
  checked.Validate();
  Random random(seed, "start", episode);
  next_ = state_ = task.start(random);
  RequireFinite("the start", state_, task.dynamics->states());
  record_.observations.AppendRow(ConstVectorRef(state_).first(task.problem.observations.size()));
  if (std::ssize(state_) > task.problem.observations.size()) record_.states.AppendRow(state_);
}

void Simulation::Step(ConstVectorRef control) {
  Require(!done(), "the episode is over");
  RequireFinite("control", control, task_.problem.controls.size());
  const mj::FailureWatch watch;
  task_.dynamics->Step(state_, control, next_, scratch_);
  const VectorRef observed = VectorRef(next_).first(task_.problem.observations.size());
  if (task_.noise > 0) {
    for (double& entry : observed) entry += task_.noise * noise_.Normal();
  }
  double paid = cost_->Running({state_, control, next_, time()}, scratch_);
  const bool terminated = cost_->Survival(next_, scratch_) < 0.5;
  if (!terminated && time() + 1 == task_.problem.steps) paid += cost_->Terminal(next_, scratch_);
  if (!AllFinite(next_) || !std::isfinite(paid)) {
    throw std::runtime_error(std::format("the system's state or cost is not finite at step {}{}{}",
                                         time(), watch.reason().empty() ? "" : ". ",
                                         watch.reason()));
  }
  record_.terminated = terminated;
  record_.observations.AppendRow(observed);
  if (record_.states.rows() > 0) record_.states.AppendRow(next_);
  record_.controls.AppendRow(control);
  record_.rewards.push_back(0 - paid);
  std::swap(state_, next_);
}

}  // namespace knr
