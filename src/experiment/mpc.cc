#include "knr/experiment/mpc.h"

#include "core/stopwatch.h"
#include "knr/agent/lookahead.h"

namespace knr {

MpcController::MpcController(const Task& task, Planner& planner, const Dynamics* model,
                             const MpcOptions& options)
    : task_(task),
      planner_(planner),
      truth_(Repeated(task.dynamics, options.repeat)),
      model_(model ? *model : *truth_),
      options_(options),
      end_(options.value ? Planner::kNoEnd : HeldSteps(task.problem.steps, options.repeat)),
      once_(task.open_loop && planner.options().horizon >= end_),
      cost_(task.problem.cost) {
  if (options.policy) planner.SetPolicy(AsPolicy(options.policy));
}

void MpcController::BeginEpisode(const EpisodeStart& start) {
  planner_.Reset(DeriveSeed(start.seed, "planner", start.episode));
  if (start.cost) cost_ = start.cost;
  time_ = 0;
  seconds_.clear();
  iterations_ = 0;
}

Vector MpcController::Act(ConstVectorRef observation) {
  return {std::from_range,
          ControlAt(environment_ ? environment_->state() : observation, cost_, time_++)};
}

ConstVectorRef MpcController::ControlAt(ConstVectorRef state, const CostPtr& cost, int time) {
  const int repeat = options_.repeat;
  if (once_ ? time == 0 : time % repeat == 0) {
    const Stopwatch stopwatch;
    const CostPtr planned = WithTerminalValue(
        Repeated(cost, repeat, task_.problem.observations.angles), options_.value);
    iterations_ +=
        planner_.Plan(model_, *planned, state.first(model_.states()), time / repeat, end_)
            .iterations;
    seconds_.push_back(stopwatch.Seconds());
  }
  return planner_.controls()[once_ ? time / repeat : 0];
}

}  // namespace knr
