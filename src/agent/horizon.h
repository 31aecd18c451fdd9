#pragma once

#include "knr/agent/world_model.h"

namespace knr {

struct Horizon {
  int steps = 0;  // of the model
  std::string reason;
};

// The problem's horizon, or else one that follows from how the model moves. `has_value` says that
// plans end with a terminal value, so that they can be shorter.
Horizon ChooseHorizon(const WorldModel& world, bool has_value);

// For a system whose fastest state takes `timescale` steps to cross its usual range.
int HorizonFor(double timescale);

}  // namespace knr
