#pragma once

#include <functional>

#include "knr/core/matrix.h"

namespace knr {

// The features are φ = (fixed_scale·ψ, kernel_scale·Fourier features at the lengthscales), with a
// ridge of 1. So a scale is a block's prior deviation over the deviation of the noise.
struct Hyperparameters {
  double fixed_scale = 1;
  double kernel_scale = 1;
  Vector lengthscales;
  Vector noise = {};  // of each output; a result of the search, and not a parameter
};

// The evidence for hyperparameters, with each output's noise at its best value. It refers to its
// arguments, which have one row an observation and should be standardised.
class Evidence {
 public:
  // `frequencies` has one row for each pair of Fourier features, and may have none. `weights` is
  // one column, by which each observation is multiplied.
  Evidence(ConstMatrixRef fixed_features, ConstMatrixRef inputs, ConstMatrixRef frequencies,
           ConstMatrixRef targets, ConstMatrixRef weights);

  // Where a search begins that knows nothing, and the centre of a weak prior.
  static Hyperparameters Typical(int inputs);

  // −log(evidence × prior) a target value, up to a constant, at the logarithms of (fixed_scale,
  // kernel_scale, lengthscales...). Writes the gradient unless that is empty. NaN on failure.
  double Loss(ConstVectorRef logarithms, VectorRef gradient);

  // By L-BFGS, from the better of `start` and Typical. `poll` is called at each evaluation. With
  // `pinned`, the lengthscales stay those of `start`.
  Hyperparameters Maximize(const Hyperparameters& start,
                           const std::function<void()>& poll = nullptr, bool pinned = false);

  // The least noise that a fit assumes, as a share of the size of the target. Below it, single
  // precision would lose the model's predictions in rollouts.
  static constexpr double kLeastNoise = 1e-4;

 private:
  void Featurize(ConstVectorRef logarithms);
  void DataGradient(const Matrix& weights, const Matrix& scaled_errors, VectorRef gradient);

  ConstMatrixRef fixed_, inputs_, frequencies_, weights_;
  int features_;
  int outputs_ = 0;  // those that are not always zero
  Vector sizes_;     // of every output
  Vector noise_;     // of those that are not zero, over their size, at the last evaluation
  Matrix turns_;     // the frequencies at the current lengthscales, as inputs × pairs
  Matrix data_;      // [Φ | targets]
  Matrix factor_;    // [R | R⁻ᵀΦᵀ targets], with RᵀR = I + ΦᵀΦ
  Matrix angles_, slopes_;
};

}  // namespace knr
