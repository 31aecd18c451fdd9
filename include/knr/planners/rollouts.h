#pragma once

#include <functional>
#include <vector>

#include "knr/planners/planner.h"

namespace knr {

// The rollout engine of every sampling planner. It takes each tile of candidates through the whole
// horizon on one thread, in single precision, and sums costs in double precision.
class Rollouts {
 public:
  // Writes the candidates of one tile: control j of step t goes to controls[t·m + j].
  using Sampler = std::function<void(int tile, Tile* controls, Scratch& scratch)>;

  // For up to `horizon` steps. Throws if that would pass kMaxPlannerBytes.
  Rollouts(int samples, int horizon, int controls);

  // `sample` is called from several threads at once. Past the query's deadline, tiles after the
  // first are not rolled out, and cost +∞.
  void Run(const PlanQuery& query, int horizon, const Sampler& sample);

  int samples() const { return static_cast<int>(costs_.size()); }
  // One for each candidate. Any that is not finite is +∞.
  const Vector& costs() const { return costs_; }
  double control(int sample, int step, int j) const {
    return ConstBatch{candidates_.data(), stride_, samples()}(step * controls_ + j, sample);
  }
  // The best `count` candidates, best first. Ties go to the lower index.
  std::span<const int> Best(int count);

 private:
  void RunBatch(const PlanQuery& query, int horizon, ConstBatch controls, VectorRef totals,
                Scratch& scratch) const;

  void RunWithCostAtOnce(const PlanQuery& query, int horizon, const Sampler& sample);

  int controls_;
  std::ptrdiff_t stride_;
  std::vector<Tile> candidates_;
  std::vector<Tile> before_, after_;  // the states around every step, for Batching::kRollout
  Vector costs_;
  std::vector<int> order_;
  std::vector<Scratch> scratch_;  // one a thread
};

}  // namespace knr
