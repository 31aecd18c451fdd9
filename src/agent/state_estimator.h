#pragma once

#include <optional>

#include "experience.h"
#include "knr/model/model.h"
#include "model/filter.h"

namespace knr {

// Follows an episode with a filter, if the model says that the sensors are noisy. A learner then
// plans from its estimates, and learns from the steps between them.
class StateEstimator {
 public:
  // Replaces the observations in a step by estimates.
  void Add(const Model& model, Experience& step);
  // The estimate of (x, memory), if `observation` is where the last step ended; otherwise empty.
  Vector StateAt(ConstVectorRef observation) const;

 private:
  std::optional<Filter> filter_;
  Vector last_observation_;
  int steps_ = 0;         // since the filter started
  bool doubted_ = false;  // whether the last observation was too far off to be taken in
};

}  // namespace knr
