#include "knr/experiment/mpc.h"

#include "agent/safety/penalty.h"
#include "core/stopwatch.h"
#include "knr/agent/lookahead.h"
#include "knr/core/tracking.h"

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
  if (!task.problem.limits.empty()) penalty_ = std::make_shared<Penalty>(task.problem);
  if (options.policy) planner.SetPolicy(AsPolicy(options.policy));
}

void MpcController::BeginEpisode(const EpisodeStart& start) {
  planner_.Reset(DeriveSeed(start.seed, "planner", start.episode));
  if (start.cost) cost_ = start.cost;
  if (penalty_) *penalty_ = Penalty(task_.problem);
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
    const int last = std::min(time + planner_.options().horizon * repeat, task_.problem.steps);
    CostPtr planned = WithTerminalValue(
        Repeated(EndingAt(cost, last), repeat, task_.problem.observations.angles), options_.value);
    if (penalty_) {
      Scratch scratch;
      const ConstVectorRef u = planner_.controls()[0];
      penalty_->See(state, u);
      penalty_->Weigh(planned->Running({state, u, state, time / repeat}, scratch));
      planned = penalty_->AddWithoutDoubt(planned, time / repeat);
    }
    iterations_ +=
        planner_.Plan(model_, *planned, state.first(model_.states()), time / repeat, end_)
            .iterations;
    seconds_.push_back(stopwatch.Seconds());
  }
  return planner_.controls()[once_ ? time / repeat : 0];
}

}  // namespace knr
