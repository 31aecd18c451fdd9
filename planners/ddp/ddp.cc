#include "knr/planners/ddp.h"

#include <algorithm>
#include <array>

#include "backward_pass.h"
#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/planners/trajectory.h"

namespace knr {

// The working memory for one size of problem, and the iteration.
class Ddp::Solver {
 public:
  using Shape = std::array<int, 2>;
  static Shape ShapeOf(const PlanQuery& query) {
    return {query.dynamics.states(), query.cost.inputs()};
  }

  Solver(const PlanQuery& query, const Space& space, const PlannerOptions& options)
      : shape_(ShapeOf(query)),
        space_(space),
        expansion_(query, options.horizon, !options.second_order),
        backward_(shape_[0], space, options.horizon, options.second_order),
        states_(options.horizon + 1, shape_[0]),
        trial_states_(states_),
        trial_controls_(options.horizon, space.size()),
        error_(shape_[0]) {}

  const Shape& shape() const { return shape_; }
  ConstMatrixRef states() const { return states_.Rows(0, length_ + 1); }
  ConstMatrixRef gain(int step) const { return backward_.policy(step).Cols(0, shape_[0]); }

  // Rolls out the plan, or the search's if that is better in double precision too.
  double Start(const PlanQuery& query, Planner* search, MatrixRef plan) {
    length_ = plan.rows;
    backward_.ClearGains();
    double cost = Simulate(query, plan, states_, scratch_);
    if (!std::isfinite(cost)) cost = std::numeric_limits<double>::infinity();
    if (search == nullptr) return cost;
    const MatrixRef found = trial_controls_.Rows(0, length_);
    Copy(plan, found);
    search->Improve(query, found);
    for (int t = 0; t < length_; ++t) space_.Project(found[t]);
    const double trial = Simulate(query, found, trial_states_, scratch_);
    if (std::isfinite(trial) && trial < cost) cost = Accept(trial, plan);
    return cost;
  }

  PlanSummary Iterate(const PlanQuery& query, int iterations, double cost, MatrixRef plan) {
    constexpr double kLeastDamping = 1e-4, kMostDamping = 1e9, kDampingFactor = 10;
    const double first_cost = cost;
    double damping = 0;
    for (int iteration = 1; iteration <= iterations; ++iteration) {
      if (query.deadline.Passed()) return {PlanStatus::kOutOfTime, iteration - 1, cost};
      expansion_.Compute(query, states(), plan);
      for (;; damping = std::max(kLeastDamping, damping * kDampingFactor)) {
        if (damping > kMostDamping) {
          backward_.ClearGains();
          return {PlanStatus::kNoProgress, iteration, cost};
        }
        if (!backward_.Run(query, expansion_, states(), plan, damping)) continue;
        // Both relative, to the progress made and to the rounding of the cost.
        const double negligible = std::max(1e-12 * (first_cost - cost), 1e-14 * std::abs(cost));
        if (backward_.ExpectedDecrease(1) <= negligible) {
          return {damping <= 1 ? PlanStatus::kConverged : PlanStatus::kNoProgress, iteration, cost};
        }
        if (SearchLine(query, cost, plan)) break;
        if (query.deadline.Passed()) return {PlanStatus::kOutOfTime, iteration, cost};
      }
      damping = damping > kLeastDamping ? damping / kDampingFactor : 0;
    }
    return {PlanStatus::kIterationLimit, iterations, cost};
  }

 private:
  bool SearchLine(const PlanQuery& query, double& cost, MatrixRef plan) {
    constexpr int kTries = 6;
    const int n = shape_[0];
    const std::span<const int> angles = query.dynamics.angles();
    double length = 1;
    const auto feedback = [&](int t) {
      for (int i = 0; i < n; ++i) error_[i] = trial_states_(t, i) - states_(t, i);
      for (const int i : angles) error_[i] = WrapAngle(error_[i]);
      const ConstMatrixRef policy = backward_.policy(t);
      for (int j = 0; j < plan.cols; ++j) {
        double u = plan(t, j) + length * policy(j, n);
        for (int i = 0; i < n; ++i) u += policy(j, i) * error_[i];
        trial_controls_(t, j) = std::clamp(u, space_.lower[j], space_.upper[j]);
      }
    };
    for (int tried = 0; tried < kTries; ++tried, length *= 0.4) {
      const ConstMatrixRef controls = trial_controls_.Rows(0, length_);
      const double trial = Simulate(query, controls, trial_states_, scratch_, std::cref(feedback));
      if (std::isfinite(trial) && cost - trial > 0.05 * backward_.ExpectedDecrease(length) &&
          AllFinite({controls.data, static_cast<size_t>(length_ * controls.stride)})) {
        cost = Accept(trial, plan);
        return true;
      }
      if (query.deadline.Passed()) break;
    }
    return false;
  }

  double Accept(double cost, MatrixRef plan) {
    std::swap(states_, trial_states_);
    Copy(trial_controls_.Rows(0, length_), plan);
    return cost;
  }

  Shape shape_;
  const Space& space_;
  Expansion expansion_;
  BackwardPass backward_;
  Matrix states_, trial_states_, trial_controls_;
  Vector error_;
  int length_ = 0;
  Scratch scratch_;
};

Ddp::Ddp(const Space& controls, const PlannerOptions& options) : Planner(controls, options) {
  Require(controls.levels.empty(),
          "ddp has no gradient to follow on a finite set of controls; use mppi");
  if (options.search == 0) return;
  PlannerOptions search = this->options();
  search.name = "sampling";
  search.iterations = options.search;
  search_ = MakePlanner(controls, search);
}

Ddp::~Ddp() = default;

ConstMatrixRef Ddp::states() const {
  Require(solver_ != nullptr, "ddp has not planned yet");
  return solver_->states();
}

ConstMatrixRef Ddp::gain(int step) const {
  Require(step >= 0 && step + 1 < states().rows, "step is {}, outside the plan", step);
  return solver_->gain(step);
}

PlanSummary Ddp::Improve(const PlanQuery& query, MatrixRef plan) {
  Require(query.dynamics.differentiable(),
          "ddp has no gradient to follow on a piecewise constant model, such as one-hot features; "
          "use mppi");
  if (!solver_ || solver_->shape() != Solver::ShapeOf(query)) {
    const double width = std::max(query.cost.inputs(), query.dynamics.states() + plan.cols);
    Require(3 * sizeof(double) * width * width * options().horizon <= kMaxPlannerBytes,
            "planner.horizon is {}, at which ddp would need more than {} GiB", options().horizon,
            kMaxPlannerBytes >> 30);
    solver_ = std::make_unique<Solver>(query, space(), options());
  }
  const double cost = solver_->Start(query, search_.get(), plan);
  if (!std::isfinite(cost)) return {PlanStatus::kNoFiniteCost};
  return solver_->Iterate(query, options().iterations, cost, plan);
}

void Ddp::Forget() {
  if (search_) search_->Forget();
}

}  // namespace knr
