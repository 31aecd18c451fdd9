#include "pilot.h"

#include "core/linalg.h"
#include "core/require.h"
#include "feedback.h"
#include "horizon.h"
#include "knr/core/repeated.h"
#include "safety/tube.h"
#include "warm_start.h"

namespace knr {
namespace {

Vector FirstControl(const Situation& now, int steps_so_far) {
  const Problem& problem = now.world->problem();
  if (problem.initial_policy) {
    Vector control = problem.initial_policy(now.state.first(problem.observations.size()));
    RequireFinite("the initial policy's control", control, problem.controls.size());
    return control;
  }
  Vector control = now.RandomControl();
  // A control that may change only slowly would hardly leave its rest, and could stay inside a dead
  // band. So it sweeps to one side, and then to the other.
  for (int k = 0; k < std::ssize(problem.max_change); ++k) {
    const int ramp = RampSteps(problem, k);
    if (ramp <= 1) continue;
    const bool up = (steps_so_far + ramp) / (2 * ramp) % 2 == k % 2;
    // Random pauses tell the controls apart.
    if (control[k] > problem.controls.Rest()[k] - 0.8 * problem.controls.Reach(k, 0))
      control[k] = problem.controls.Rest()[k] + (up ? 2 : -2) * problem.controls.Reach(k, 0);
  }
  return control;
}

}  // namespace

Pilot::Pilot(const Problem& problem) {
  if (problem.is_guarded()) guard_.emplace(problem);
}

void Pilot::BeginEpisode(std::uint64_t seed) {
  if (guard_) guard_->BeginEpisode(seed);
  has_plan_ = false;
}

Vector Pilot::Act(ConstVectorRef observation, Learner& learner, Explorer& explorer, Situation now,
                  double budget_seconds) {
  // The rest of a period is for the work that cannot stop early, and for the caller.
  constexpr double kShareOfPeriod = 0.5;
  const double period = learner.world()->problem().period;
  if (period > 0) budget_seconds = std::min(budget_seconds, kShareOfPeriod * period);
  const Deadline deadline = Deadline::After(budget_seconds);
  if (guard_) guard_->See(observation);
  if (!learner.held_control().empty())
    return guard_ ? guard_->Hold(learner) : learner.held_control();

  learner.EndPlansAfter(now.planner.options().horizon);
  learner.CheckCost(observation);
  const Vector state = learner.PlanningState(observation);
  now.world = learner.world(), now.state = state, now.time = learner.time();
  now.has_deadline = std::isfinite(budget_seconds);
  // A system that runs past its episode's length is taken to have no end. So is one with a value,
  // which stands for all that follows a plan.
  const int steps = HeldSteps(now.world->problem().steps, now.world->model().repeat());
  now.end = now.time < steps && !now.world->value() ? steps : Planner::kNoEnd;
  now.planner.SetBudget(budget_seconds);

  Vector control;
  const auto decide = [&] {
    has_plan_ = false;
    if (guard_) {
      control = guard_->Decide(now, explorer, deadline);
      has_plan_ = guard_->has_plan(), last_state_ = state;
    } else {
      control = learner.warming_up()
                    ? FirstControl(now, static_cast<int>(now.world->model().transitions()))
                    : Decide(now, explorer);
    }
  };
  if (period > 0 && !threads_) threads_.emplace(std::max(1, ThreadCount() - 1));
  threads_ ? threads_->Run(decide) : decide();
  return control;
}

Vector Pilot::Decide(const Situation& now, Explorer& explorer) {
  const int controls = now.world->problem().controls.size();
  if (std::optional<Vector> control = explorer.Interject(now)) {
    RequireFinite("the explorer's control", *control, controls);
    return std::move(*control);
  }
  const Hypothesis hypothesis = explorer.Choose(now);
  if (!hypothesis.dynamics || !hypothesis.cost) Fail("the explorer gave no dynamics, or no cost");
  SteerLastPlan(now, hypothesis, std::exchange(last_state_, {std::from_range, now.state}));
  summary_ = now.Plan(hypothesis);
  has_plan_ = true;
  return {std::from_range, now.planner.controls()[0].first(controls)};
}

void Pilot::Observe(const Transition& step) {
  if (guard_) guard_->Observe(step);
}

AgentPlan Pilot::Describe(const WorldModel& world, const Planner& planner) const {
  AgentPlan plan;
  plan.fallback_acted = guard_ && guard_->fallback_acted();
  const Model& model = world.model();
  const DynamicsPtr mean = world.ForPlanning(model.MeanDynamics());
  if (!has_plan_ || std::ssize(last_state_) != mean->states()) return plan;
  const Trajectory path =
      RollOut(*mean, last_state_, Matrix(planner.controls().Cols(0, model.controls().size())));
  plan.controls = path.controls;
  plan.states = Matrix(path.states.Cols(0, model.observations().size()));
  plan.deviations = Tube(model, *mean, path,
                         {path.controls.rows(), Ranges(model),
                          guard_ ? guard_->calibration() : Calibration::Of(model)})
                        .Deviations();
  return plan;
}

void Pilot::TakeRecordOf(const Pilot& other) {
  if (guard_ && other.guard_) guard_->Restore(other.guard_->Save());
}

void Pilot::Save(Record& record) const {
  if (guard_) record.Set("guard", guard_->Save());
}

void Pilot::Restore(const Record& record) {
  if (guard_ && record.Has("guard")) guard_->Restore(record.GetVector("guard"));
}

}  // namespace knr
