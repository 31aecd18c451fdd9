#pragma once

#include <vector>

#include "knr/core/dynamics.h"
#include "knr/features/feature_map.h"

namespace knr {

// What each of K simulators predicts: feature i·K + k is the change of state i under simulator k.
// With Prior::blocks, state i then has one weight for each simulator. It is saved by its name, as a
// custom map.
FeaturePtr SimulatorFeatures(std::vector<DynamicsPtr> simulators);

}  // namespace knr
