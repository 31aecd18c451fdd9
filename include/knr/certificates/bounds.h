#pragma once

#include <cstdint>

// Bounds on the chance that a new trajectory breaks a certificate (Boffi, Tu, Matni, Slotine and
// Sindhwani, 2020). Each holds with probability 1 − delta over the trajectories that were drawn.

namespace knr {

// From `violations` among `count` held-out trajectories: exact (Clopper and Pearson), and by
// Chernoff's bound, which is never tighter.
double BinomialBound(std::int64_t violations, std::int64_t count, double delta);
double ChernoffBound(std::int64_t violations, std::int64_t count, double delta);

// With no holdout, for the exact optimum of a convex program that all `count` trajectories satisfy.
// The function class and the rate must have been fixed before the data was seen.
double ConvexProgramBound(std::int64_t parameters, std::int64_t count, double delta);

// The largest ball that can hold only failing starts, if starts are uniform on a set of this
// volume.
double FailingRadius(double error_bound, double volume, int dimensions);

// What the user knows of V and of the system.
struct Regularity {
  double least_curvature = 0;  // μ, with V ≥ μ‖x‖²
  double value_slope = 0;      // a Lipschitz constant of V
  double decrease_slope = 0;   // and one of ∇V·ẋ
  double spread = 0;           // trajectories that start FailingRadius apart stay this near
};

// Outside a ball of this radius, ∇V·ẋ ≤ −(1 − slack)·rate·V wherever trajectories from the interior
// of the set of starts go.
double DeterministicRadius(const Regularity& constants, double rate, double slack);

}  // namespace knr
