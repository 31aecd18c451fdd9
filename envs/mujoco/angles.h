#pragma once

#include <span>
#include <vector>

#include "library.h"

namespace knr::mj {

// The hinges on which a whole turn changes neither the dynamics nor the reading of any of
// `sensors`. Where a plugin or a callback might count the turns, the hinge is left out.
std::vector<int> PeriodicHinges(const mjModel& model, std::span<const int> sensors);

}  // namespace knr::mj
