#pragma once

#include "knr/core/dynamics.h"

namespace knr {

// One step of the result is `repeat` steps of `dynamics` under one control. Null stays null.
DynamicsPtr Repeated(DynamicsPtr dynamics, int repeat);

// How many held controls it takes to cover `steps`.
inline int HeldSteps(int steps, int repeat) { return (steps + repeat - 1) / repeat; }

}  // namespace knr
