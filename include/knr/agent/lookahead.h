#pragma once

#include <span>

#include "knr/core/cost.h"
#include "knr/core/repeated.h"
#include "knr/features/feature_map.h"
#include "knr/planners/planner.h"

// Two ways to see further with a short plan: to hold each control, and to value the last state.

namespace knr {

// The cost of a held control: the sum over `repeat` steps along the straight line from x to x'.
// Differences of the states in `angles` are taken modulo 2π.
CostPtr Repeated(CostPtr cost, int repeat, std::span<const int> angles);

// `cost`, less value(x) at the end of a plan. The map has one feature, and takes the leading
// states. If it is null, this returns `cost`.
CostPtr WithTerminalValue(CostPtr cost, FeaturePtr value);

// For Planner::SetPolicy: a map from the leading states to the leading controls. Null gives none.
Planner::Policy AsPolicy(FeaturePtr map);

}  // namespace knr
