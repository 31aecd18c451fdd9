#pragma once

#include <functional>

#include "knr/core/matrix.h"

namespace knr {

struct MinimizeOptions {
  int iterations = 100;
  double function_tolerance = 1e-6;
  double gradient_tolerance = 1e-10;
};

// Returns the loss, or NaN where there is none, and writes its gradient. It may throw.
using Objective = std::function<double(ConstVectorRef at, VectorRef gradient)>;

// Ceres's L-BFGS, from `point`. If a line search fails, it ends at the best point so far.
void Minimize(const Objective& objective, const MinimizeOptions& options, VectorRef point);

// Returns the sum of squares rᵀr, or NaN where there is none. If `normal` has rows, it also writes
// [JᵀJ | Jᵀr] there, of which the upper triangle is read.
using SumOfSquares = std::function<double(ConstVectorRef at, MatrixRef normal)>;

// Ceres's Levenberg-Marquardt, from `point`. It takes the normal equations and not the Jacobian, so
// that memory does not grow with the number of residuals.
void MinimizeSquares(const SumOfSquares& squares, const MinimizeOptions& options, VectorRef point);

}  // namespace knr
