#pragma once

#include <cstdint>
#include <optional>

#include "knr/core/space.h"
#include "knr/features/network.h"

namespace knr {

// The discounted return that follows a state, as a network fitted to λ-returns of the latest real
// steps. Those of the planner's own rollouts would teach it the model's errors.
class TerminalValue {
 public:
  // `discount` is for one of the steps that Add is told.
  TerminalValue(Space states, double discount, std::uint64_t seed);

  // A step that does not begin where the last one ended begins another episode.
  void Add(ConstVectorRef x, double reward, ConstVectorRef next, bool terminated);
  // Trains, if enough steps have been added.
  void Refine();

  // One feature, which is the value. Null until the first training.
  const FeaturePtr& map() const { return map_; }

  Record Save() const;
  void Restore(const Record& record);

 private:
  Matrix Returns() const;

  Space states_;
  double discount_;
  std::uint64_t seed_;
  Matrix data_;  // rows of (x, x', reward, terminated)
  int added_ = 0;
  int trainings_ = 0;
  std::optional<Network> network_;
  FeaturePtr map_;
};

}  // namespace knr
