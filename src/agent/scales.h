#pragma once

#include <vector>

#include "knr/core/space.h"
#include "knr/features/maps.h"
#include "replay_buffer.h"

namespace knr {

// The units in which networks see the steps of a replay.
struct Scales {
  // From the first `rows` steps, of which there is at least one.
  Scales(const Space& state_space, const Space& control_space, const ReplayBuffer& replay,
         int rows);

  int rows;
  std::vector<InputColumn> columns;  // of a state
  Vector change_factors;             // give the change of each column in a step the size 1
  FeaturePtr standardize;            // gives those columns
  // A control is its centre plus its reach times an action in [−1, 1].
  Vector control_centres, control_reaches;
  // A reward is the offset plus the unit times a number of about the size 1. Where episodes
  // terminate, the offset is 0, since nothing is earned after that.
  double reward_offset = 0, reward_unit = 1;
  bool terminates = false;
};

}  // namespace knr
