#pragma once

#include "knr/core/matrix.h"
#include "knr/model/posterior.h"

namespace knr {

// {W : ‖(W − W̄)L‖₂² ≤ β}, with β = (64/49)·[λB² + σ²(γ + 2d log 5 + 2 log(1/δ))].
//
// If the features, σ and a bound B ≥ ‖W*‖₂ were fixed before the data was seen, the ball holds the
// true W* at all times with probability 1 − δ. Where outputs differ in noise, σ is the root mean
// square of the σⱼ, and row j of each W is scaled by σ/σⱼ.
class ConfidenceBall {
 public:
  // A `weight_bound` of 0 puts ‖W̄‖₂ in B's place, and β is then only an estimate. The ball refers
  // to the posterior, and is stale once that changes.
  ConfidenceBall(const Posterior& posterior, double delta, double weight_bound = 0);

  double beta() const { return beta_; }
  // √β/σ: the radius in deviations of the noise.
  double radius() const;
  // ‖(W − W̄)L‖₂²
  double SquaredDistance(ConstMatrixRef weights) const;
  bool Contains(ConstMatrixRef weights) const { return SquaredDistance(weights) <= beta_; }

 private:
  double ScaledNorm(Matrix m) const;

  const Posterior& posterior_;
  double noise_;
  double beta_;
};

}  // namespace knr
