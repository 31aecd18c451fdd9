#include "knr/planners/planner.h"

#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/random.h"
#include "knr/planners/ddp.h"
#include "knr/planners/trajectory.h"
#include "sampling/sampling_planner.h"

namespace knr {

void PlannerOptions::List(Fields& fields) {
  fields.Add("name", name, "mppi, cem, sampling, ddp, or a registered name.");
  fields.Add("horizon", horizon, 0, kMaxHorizon, "Steps to look ahead. 0 takes the task's.");
  fields.Add("samples", samples, 1, kMaxSamples, "Candidates in an iteration of sampling.");
  fields.Add("iterations", iterations, 1, 1'000'000,
             "Iterations for each control step. DDP stops sooner if it converges.");
  fields.Add(
      "temperature", temperature, 0, Fields::kNoLimit,
      "MPPI's temperature, in units of cost. 0 chooses it from the costs at each iteration.");
  fields.Add("search", search, 0, 1'000'000, "Iterations of sampling before DDP, at each step.");
  fields.Add("second_order", second_order, "Whether DDP uses the dynamics' second derivatives.");
}

std::string_view ToString(PlanStatus status) {
  constexpr std::string_view kNames[] = {"iteration limit", "converged", "no progress",
                                         "no finite cost", "out of time"};
  return kNames[static_cast<int>(status)];
}

Deadline Deadline::After(double seconds) {
  if (!(seconds < 1e9)) return {};
  return {Clock::now() +
          std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds))};
}

double Deadline::SecondsLeft() const {
  if (when == Clock::time_point::max()) return std::numeric_limits<double>::infinity();
  return std::max(0.0, std::chrono::duration<double>(when - Clock::now()).count());
}

Planner::Planner(Space controls, const PlannerOptions& options)
    : space_(std::move(controls)), options_(Validated("planner", options)) {
  constexpr int kDefaultHorizon = 25;
  space_.Validate("controls");
  if (options_.horizon == 0) options_.horizon = kDefaultHorizon;
  length_ = options_.horizon;
  plan_ = Matrix(length_, space_.size());
  SetControls(AsRow(space_.Rest()));
}

PlanSummary Planner::Plan(const Dynamics& dynamics, const Cost& cost, ConstVectorRef state,
                          int time, int end) {
  Require(time >= 0 && time < end, "time is {}; it must be from 0 to before the end, {}", time,
          end);
  const int shift = time_ < 0 ? 0 : std::max(0, time - time_);
  const PlanQuery query{dynamics, cost, state, time, shift, DeriveSeed(seed_, "plan", queries_),
                        deadline_};
  RequireConsistent(query, space_.size());
  ShiftPlan(plan_, shift);
  length_ = std::min(options_.horizon, end - time);
  time_ = time;
  ++queries_;
  if (policy_) StartFromPolicy(query);
  const PlanSummary summary = Improve(query, plan_.Rows(0, length_));
  for (int t = 0; t < length_; ++t) {
    RequireFinite("the planner's control", plan_[t], space_.size());
    space_.Project(plan_[t]);
  }
  return summary;
}

// The last plan would be no better a start: it has had time to find the errors of the model.
void Planner::StartFromPolicy(const PlanQuery& query) {
  const Vector rest = space_.Rest();
  Scratch::Frame frame(scratch_);
  VectorRef x = frame.Take<double>(query.dynamics.states()),
            next = frame.Take<double>(std::ssize(x));
  Copy(query.state, x);
  for (int t = 0; t < length_; ++t, std::swap(x, next)) {
    Copy(rest, plan_[t]);
    policy_(x, plan_[t], scratch_);
    if (!AllFinite(plan_[t])) Copy(rest, plan_[t]);
    space_.Project(plan_[t]);
    if (t + 1 < length_) query.dynamics.Step(x, plan_[t], next, scratch_);
  }
}

void Planner::SetControls(ConstMatrixRef guess) {
  Require(guess.rows >= 1, "the guess has no rows");
  for (int t = 0; t < guess.rows; ++t) RequireFinite("guess", guess[t], space_.size());
  for (int t = 0; t < plan_.rows(); ++t) {
    Copy(guess[std::min(t, guess.rows - 1)], plan_[t]);
    space_.Project(plan_[t]);
  }
  time_ = -1;
}

void Planner::SetBudget(double seconds) { deadline_ = Deadline::After(seconds); }

void Planner::Reset(std::uint64_t seed) {
  SetControls(AsRow(space_.Rest()));
  length_ = options_.horizon;
  seed_ = seed;
  queries_ = 0;
  Forget();
}

void ShiftPlan(MatrixRef plan, int steps) {
  steps = std::min(steps, plan.rows);
  for (int t = 0; steps > 0 && t + 1 < plan.rows; ++t) {
    Copy(plan[std::min(t + steps, plan.rows - 1)], plan[t]);
  }
}

std::vector<std::string> PlannerNames() { return {"mppi", "cem", "sampling", "ddp"}; }

std::unique_ptr<Planner> MakePlanner(const Space& controls, const PlannerOptions& options) {
  if (options.name == "mppi") return MakeMppi(controls, options);
  if (options.name == "cem") return MakeCem(controls, options);
  if (options.name == "sampling") return MakePredictiveSampling(controls, options);
  if (options.name == "ddp") return std::make_unique<Ddp>(controls, options);
  FailUnknown("planner", options.name, PlannerNames());
}

}  // namespace knr
