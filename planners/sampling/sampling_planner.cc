#include "sampling_planner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "knr/core/random.h"

namespace knr {

// A single sample is tried against the plan, so there are always at least two candidates.
SamplingPlanner::SamplingPlanner(const Space& controls, const PlannerOptions& options, int carried)
    : Planner(controls, options),
      rollouts_(std::max(2, options.samples), this->options().horizon, controls.size()),
      proposal_(space(), rollouts_.samples(), this->options().horizon),
      spread_(this->options().horizon, controls.size()),
      carried_(std::min(carried, options.samples / 8), spread_) {}

PlanSummary SamplingPlanner::Improve(const PlanQuery& query, MatrixRef plan) {
  for (Matrix& candidate : carried_) ShiftPlan(candidate, query.shift);
  // A short plan rests on a critic, which is right only near its policy. A wide search would find
  // the critic's errors.
  constexpr double kStepsForWideSearch = 8;
  Fill(spread_, has_policy() ? std::min(1.0, plan.rows / kStepsForWideSearch) : 1);
  PlanSummary summary{PlanStatus::kNoFiniteCost, options().iterations};
  for (int iteration = 0; iteration < options().iterations; ++iteration) {
    if (iteration > 0 && query.deadline.Passed())
      return {PlanStatus::kOutOfTime, iteration, summary.cost};
    const std::uint64_t key = DeriveSeed(query.seed, "", iteration);
    const auto sample = [&](int tile, Tile* controls, Scratch& scratch) {
      Sample(plan, key, tile, controls, scratch);
    };
    rollouts_.Run(query, plan.rows, std::cref(sample));

    const Vector& costs = rollouts_.costs();
    std::span<const int> best = rollouts_.Best(Wanted());
    if (std::isfinite(costs[best[0]])) summary.status = PlanStatus::kIterationLimit;
    summary.cost = std::min(summary.cost, costs[best[0]]);
    // Only improvements count, so a flat cost leaves the plan where it is.
    while (!best.empty() && !(costs[best.back()] < costs[0])) best = best.first(best.size() - 1);
    if (best.empty()) {
      proposal_.Failed();
    } else if (best[0] > carried_count_) {
      proposal_.Succeeded(best[0]);
    }
    carried_count_ = static_cast<int>(std::min(carried_.size(), best.size()));
    for (int i = 0; i < carried_count_; ++i) {
      Take(best[i], carried_[i].Rows(0, plan.rows));
      for (int t = plan.rows; t < spread_.rows(); ++t) Copy(carried_[i][t - 1], carried_[i][t]);
    }
    if (!best.empty()) Update(best, plan, spread_.Rows(0, plan.rows));
  }
  return summary;
}

void SamplingPlanner::Forget() {
  carried_count_ = 0;
  proposal_.Forget();
}

void SamplingPlanner::Sample(ConstMatrixRef plan, std::uint64_t key, int tile, Tile* controls,
                             Scratch& scratch) const {
  proposal_.Sample(plan, spread_, key, tile, controls, scratch);
  for (int k = 0; tile == 0 && k <= carried_count_; ++k) {
    const ConstMatrixRef kept = k == 0 ? plan : carried_[k - 1].ref();
    for (int t = 0; t < plan.rows; ++t) {
      WriteSample(kept[t], k, {controls + std::ptrdiff_t{t} * plan.cols, 0, kTileSize});
    }
  }
}

void SamplingPlanner::Take(int candidate, MatrixRef plan) const {
  for (int t = 0; t < plan.rows; ++t) {
    for (int j = 0; j < plan.cols; ++j) plan(t, j) = rollouts_.control(candidate, t, j);
  }
}

void SamplingPlanner::Average(std::span<const int> candidates, ConstVectorRef weights,
                              MatrixRef plan) const {
  if (!space().levels.empty()) return Take(candidates[0], plan);
  const double total =
      std::accumulate(weights.begin(), weights.begin() + std::ssize(candidates), 0.0);
  Fill(plan, 0);
  for (size_t i = 0; i < candidates.size(); ++i) {
    const double share = weights[i] / total;
    for (int t = 0; t < plan.rows; ++t) {
      for (int j = 0; j < plan.cols; ++j)
        plan(t, j) += share * rollouts_.control(candidates[i], t, j);
    }
  }
}

}  // namespace knr
