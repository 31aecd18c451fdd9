#pragma once

#include <functional>

#include "knr/core/cost.h"
#include "knr/core/dynamics.h"
#include "knr/core/space.h"
#include "knr/features/feature_map.h"

namespace knr {

// What is known of the dynamics beforehand. All of it is optional.
struct Prior {
  FeaturePtr features = nullptr;  // φ(x, u); by default a linear block beside Fourier features
  DynamicsPtr nominal = nullptr;  // f₀, whose error alone is learned; by default x
  // With `features`, these two fix the model, and nothing is fitted by evidence.
  double noise = 0;             // σ
  double weight_deviation = 0;  // of each entry of W
  double weight_bound = 0;      // a bound on ‖W‖₂, which makes the confidence ball valid
  // For a fixed model too. `scales` multiply σ and the deviation for each state. With `blocks`, the
  // features are one equal block for each state, and a state has weights on its own block alone.
  Vector scales = {};
  bool blocks = false;
};

// What the system must keep to, even while it is being learned (docs/machines.md).
struct Limits {
  // On the observations. Each is empty, or has an entry for each, infinite where there is no limit.
  Vector lower = {}, upper = {};
  FeaturePtr constraint = nullptr;  // g(x, u), whose outputs must stay at or below 0

  bool empty() const { return lower.empty() && upper.empty() && !constraint; }
};

// All that a learner is told.
struct Problem {
  using Policy = std::function<Vector(ConstVectorRef observation)>;

  Space observations;
  Space controls;
  CostPtr cost;     // if null, the reward is learned from what Agent::Observe is told
  int steps = 0;    // of an episode; 0 if it has no end
  int horizon = 0;  // suggested for planning; with 0 it follows from how fast the states move
  Prior prior = {};
  // How much each control may change from one step to the next, starting from controls.Rest().
  Vector max_change = {};
  // Acts in place of the first, random controls.
  Policy initial_policy = nullptr;
  Limits limits = {};
  // A controller that is known to be safe. It is called once in every Act, whether or not its
  // control is used, so it may keep state. Each episode gets a new copy of it.
  Policy fallback = nullptr;
  // The seconds from one Act to the next, if the system cannot wait. Act then returns in time, and
  // the agent learns on a thread of its own.
  double period = 0;

  bool is_guarded() const { return fallback || !limits.empty(); }

  // Throws unless the parts fit together.
  void Validate() const;
};

}  // namespace knr
