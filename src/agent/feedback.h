#pragma once

#include "knr/model/model.h"
#include "knr/planners/trajectory.h"

// Linear feedback about a planned path.
namespace knr {

// The path of some controls, with no cost. If given, steer(t, x, u) may change each control first.
Trajectory RollOut(const Dynamics& dynamics, ConstVectorRef state, Matrix controls,
                   const std::function<void(int, ConstVectorRef, VectorRef)>& steer = nullptr);

// ∂x'/∂(x, u) at each of the first `steps` steps of a path, by its first `controls` controls.
std::vector<Matrix> SlopesAlong(const Dynamics& dynamics, const Trajectory& path, int steps,
                                int controls);

// For each step, the gain K of u = −Kx that keeps near the path, transposed. A tenth of `sizes[j]`
// in state j calls for all of the controls' reach; a state with no size is left to itself. The
// result is empty if there are no such gains.
std::vector<Matrix> TrackingGains(std::span<const Matrix> slopes, ConstVectorRef sizes,
                                  const Space& controls, ConstVectorRef first_control);

// The width of the range that each observation has covered.
Vector Ranges(const Model& model);

}  // namespace knr
