#pragma once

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
};

// All that a learner is told.
struct Problem {
  Space observations;
  Space controls;
  CostPtr cost;
  int steps = 0;     // of an episode; 0 if it has no end
  int horizon = 25;  // suggested for planning
  Prior prior = {};

  // Throws unless the parts fit together.
  void Validate() const;
};

}  // namespace knr
