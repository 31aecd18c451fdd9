#pragma once

#include <cstdint>
#include <optional>

#include "knr/core/space.h"
#include "knr/features/weighted_features.h"
#include "knr/model/posterior.h"

namespace knr {

// The uncertainty about a reward that has not shown itself yet: the posterior of a function of the
// state that was zero wherever the system has been.
class Novelty {
 public:
  Novelty(Space observations, std::uint64_t seed);

  void Add(ConstVectorRef x);
  // Posterior draws, whose squares sum to about 0 at the states seen and 1 away from them. Empty
  // until there are a few states.
  std::optional<WeightedFeatures> Draws(std::uint64_t seed) const;

  const Matrix& states() const { return states_; }

 private:
  Space observations_;
  std::uint64_t seed_;
  Matrix states_;
  int next_rescaling_ = 8;
  FeaturePtr features_;
  std::optional<Posterior> posterior_;
};

}  // namespace knr
