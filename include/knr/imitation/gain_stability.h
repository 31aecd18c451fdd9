#pragma once

#include "knr/imitation/imitation_problem.h"

namespace knr {

// Incremental gain stability of the expert's closed loop. Two trajectories, Δₜ apart, one of which
// has uₜ added to its controls, obey
//
//   Σ min{‖Δₜ‖^a₀, ‖Δₜ‖^a₁} ≤ ζ‖Δ₀‖^a + γ Σ max{‖uₜ‖^b₀, ‖uₜ‖^b₁}.
struct GainStability {
  double a = 1, a0 = 1, a1 = 1, b0 = 1, b1 = 1;
  double zeta = 0, gamma = 0;

  // Bounds on how far a policy strays from the expert, from one start, given ‖π − π*‖ at each of
  // its steps: at any one time, and as a mean over them.
  double LargestGap(ConstVectorRef errors) const;
  double MeanGap(ConstVectorRef errors) const;
};

// The least ζ and γ that pairs of rollouts from the starts obey, for the exponents of `form`. The
// pushes have sizes from `push` down to a thousandth of it. Other pairs may need more, so this is
// an estimate from below.
GainStability EstimateGainStability(const ImitationProblem& problem, ConstMatrixRef starts,
                                    double push, GainStability form = {}, std::uint64_t seed = 0);

}  // namespace knr
