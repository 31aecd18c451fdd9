#pragma once

#include <functional>
#include <string>

#include "knr/core/random.h"

namespace knr {

// A system that needs no control, with its equilibrium at 0: what `knr certify` has built in.
struct ClosedLoop {
  std::vector<std::string> states;
  double dt = 0;
  bool discrete = false;
  // One trajectory, from a random start. Threads may call it at once.
  std::function<Matrix(Random& random)> draw;
  int trajectories = 2000;  // by default
};

ClosedLoop DampedPendulum();
ClosedLoop ReversedVanDerPol();
// A standing quadruped after a kick. It needs MuJoCo.
ClosedLoop Minitaur();

}  // namespace knr
