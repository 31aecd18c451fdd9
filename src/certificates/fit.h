#pragma once

#include "samples.h"

namespace knr {

// What a fit minimises, over the samples beyond `radius`.
//
// With no `rate`, it is the largest V̇/V. That is quasi-convex in Q, so one search finds both the
// function and the best rate. With a rate, it is the level that the samples need, over the V of the
// `anchors`: their least V if `separates`, else their typical one.
struct Goal {
  Difference difference;
  double radius = 0;
  double time = 1;  // makes V̇/V a pure number
  double rate = 0;
  Matrix anchors = {};
  bool separates = false;
  double outliers = 0;  // the share of the trajectories, the worst, that is left out
  std::function<void()> poll = nullptr;

  // The larger, the worse. It is −∞ for a sample that asks for nothing, and +∞ if V is not finite.
  double Score(double before, double after) const;
};

// Improves a potential on ever more of the worst samples, with Ceres's L-BFGS on a soft maximum.
class Fit {
 public:
  Fit(const Goal& goal, Potential& potential) : goal_(goal), potential_(potential) {}

  // Adds a few samples from all over.
  void AddSome(std::span<const Samples> samples, int count);
  // Adds the worst sample of the worst trajectories, given V on them.
  void AddWorst(std::span<const Samples> samples, const std::vector<Vector>& values);
  void Improve(double softness, int iterations);

  // The soft maximum at the potential's parameters, and its gradient unless that is empty.
  double Loss(double softness, VectorRef gradient);

 private:
  void Add(ConstMatrixRef points, Matrix& inputs);

  const Goal& goal_;
  Potential& potential_;
  Matrix inputs_, anchor_inputs_;
  int points_ = 0;
};

}  // namespace knr
