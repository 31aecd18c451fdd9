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

}  // namespace knr
