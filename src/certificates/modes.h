#pragma once

#include <limits>
#include <span>

#include "knr/certificates/certificate.h"

namespace knr {

// The slowest mode of some trajectories, from the linear map that best takes a state to the state
// much later. V can hide a slow mode while fast ones fall, by giving it little weight. The map's
// eigenvalues cannot, and they are the same in any coordinates and units.
//
// In discrete time too, times are those of `Path::times`.
struct Modes {
  bool persists = false;  // whether a mode is plain to see, and is not seen to decay
  // The rate at which the slowest mode's amplitude falls; infinite if none lasts long enough to
  // see.
  double decay = std::numeric_limits<double>::infinity();
  // The same, but no higher than it is seen to be near the equilibrium.
  double least_decay = decay;
  double lag = 0;
  Matrix map = {};  // x(t + lag) ≈ [x(t) 1]·map, for a row x; empty if the data is too little
};

// The states are measured from the equilibrium.
Modes MeasureModes(std::span<const Path> paths);

}  // namespace knr
