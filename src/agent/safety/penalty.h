#pragma once

#include "limit_list.h"

namespace knr {

// Makes any planner keep to limits, by adding to its cost. Sampling planners rank each candidate
// that keeps the limits ahead of all that do not. Planners that follow gradients meet a quadratic
// penalty, which begins a little inside each limit, and whose weight finds itself.
class Penalty {
 public:
  explicit Penalty(const Problem& problem) : limits_(problem), units_(limits_.size()) {}

  const LimitList& limits() const { return limits_; }
  // For each limit, the farthest from it that the system has been. Violations count in these units.
  const Vector& units() const { return units_; }

  // Takes in a real step. Returns the least share of a unit that it was from a limit.
  double See(ConstVectorRef x, ConstVectorRef u);
  // Takes in the cost of a planned step, without the penalty.
  void Weigh(double cost);
  // Call the first after a plan broke a limit, and the second after one did not.
  void Stiffen();
  void Relax();

  // For a plan that starts at `time`. Row t of `margins` has the distance to keep from each limit
  // t steps later, and the last row holds from then on.
  CostPtr Add(CostPtr cost, Matrix margins, int time) const;
  // The same for a model that is taken as exact, with margins that only cover the planner's errors.
  CostPtr AddWithoutDoubt(CostPtr cost, int time) const;

  Vector Save() const { return Concatenated({units_, Vector{scale_, stiffness_}}); }
  void Restore(ConstVectorRef saved);

 private:
  LimitList limits_;
  Vector units_;
  double scale_ = 0;  // the largest cost of a step that a plan has had
  double stiffness_ = 1;
};

}  // namespace knr
