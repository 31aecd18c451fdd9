#pragma once

#include <cstdint>
#include <functional>

#include "knr/core/cost.h"
#include "knr/core/dynamics.h"

namespace knr {

struct SimulationLemmaOptions {
  int horizon = 1;   // H
  double noise = 1;  // σ, added to every state at each step
  int samples = 10'000;
  std::uint64_t seed = 0;
};

struct SimulationLemmaSides {
  double left = 0;           // J(truth) − J(model)
  double second_moment = 0;  // V, of the total cost under the truth
  double right = 0;          // √(H·V)·√(E Σₕ min{‖truth − model‖²/σ², 1})
};

using Policy = std::function<Vector(ConstVectorRef x, int time)>;

// Both sides of the self-bounding simulation lemma, left ≤ right, by Monte Carlo. The right side
// says how far the cost that `model` predicts for a policy can be trusted. Costs must not be
// negative.
SimulationLemmaSides SimulationLemma(const Dynamics& truth, const Dynamics& model, const Cost& cost,
                                     const Policy& policy, const Vector& start,
                                     const SimulationLemmaOptions& options);

}  // namespace knr
