#include "knr/envs/task.h"

#include <stdexcept>

#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/tracking.h"
#include "mujoco/failure.h"

namespace knr {

void Task::Validate() const {
  problem.Validate();
  if (!environment && (!dynamics || !start || !problem.cost)) {
    Fail("a task needs dynamics, a start and a cost");
  }
  Require(problem.steps > 0, "a task needs a positive number of steps");
  if (dynamics) {
    Require(dynamics->states() >= problem.observations.size() &&
                dynamics->controls() == problem.controls.size(),
            "the dynamics have {} states and {} controls, for {} observations and {} controls",
            dynamics->states(), dynamics->controls(), problem.observations.size(),
            problem.controls.size());
  }
  if (!state_noise.empty()) RequireFinite("noise", state_noise, problem.observations.size());
  if (!sensor_noise.empty())
    RequireFinite("sensor_noise", sensor_noise, problem.observations.size());
  if (!sensor_steps.empty())
    RequireFinite("sensor_steps", sensor_steps, problem.observations.size());
  Require(sensor_noise.empty() || !environment, "only a simulated task can be given sensor noise");
  for (const double deviation : Concatenated({{&noise, 1}, state_noise, sensor_noise})) {
    Require(deviation >= 0 && std::isfinite(deviation), "noise is {}; it must not be negative",
            deviation);
  }
}

Simulation::Simulation(const Task& task) : Environment(task.problem), task_(task) {
  Require(!task.environment, "this system can only be stepped, so it serves `knr run` alone");
}

Simulation::Simulation(const Task& task, std::uint64_t seed, int episode) : Simulation(task) {
  Reset(seed, episode);
}

Environment::Start Simulation::Begin(std::uint64_t seed, int episode) {
  Task checked = task_;
  checked.problem.cost = task_.CostOf(episode);
  checked.Validate();
  noise_ = Random(seed, "system noise", episode);
  Random random(seed, "start", episode);
  Start start{task_.start(random), checked.problem.cost, task_.sensor_noise, task_.sensor_steps};
  RequireFinite("the start", start.state, task_.dynamics->states());
  return start;
}

Environment::Result Simulation::Advance(VectorRef control, VectorRef next) {
  const mj::FailureWatch watch;
  task_.dynamics->Step(state(), control, next, scratch_);
  const bool noisy = task_.noise > 0 || !task_.state_noise.empty();
  for (int i = 0; noisy && i < task_.problem.observations.size(); ++i) {
    next[i] += (task_.state_noise.empty() ? task_.noise : task_.state_noise[i]) * noise_.Normal();
  }
  double paid = cost()->Running({state(), control, next, time()}, scratch_);
  const bool terminated = cost()->Survival(next, scratch_) < 0.5;
  if (!terminated && time() + 1 == task_.problem.steps)
    paid += EndingAt(cost(), time() + 1)->Terminal(next, scratch_);
  if (!AllFinite(next) || !std::isfinite(paid)) {
    throw std::runtime_error(std::format("the system's state or cost is not finite at step {}{}{}",
                                         time(), watch.reason().empty() ? "" : ". ",
                                         watch.reason()));
  }
  return {0 - paid, terminated};
}

std::unique_ptr<Environment> MakeEnvironment(const Task& task) {
  if (!task.environment) return std::make_unique<Simulation>(task);
  std::unique_ptr<Environment> environment = task.environment(task.problem);
  if (!environment) Fail("the task's environment is null");
  return environment;
}

}  // namespace knr
