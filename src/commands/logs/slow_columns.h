#pragma once

#include <vector>

#include "knr/core/space.h"

// A column is slow if it has a new value only every few rows, and so regularly that no row is lost.
// Both functions fill in the rows between, and return the columns that they filled.
namespace knr {

// By a cubic through the nearest values. The rows between may be empty, or repeat the last value.
std::vector<int> FillSlowStates(const Space& space, Matrix& states);

// By holding the last value.
std::vector<int> FillSlowControls(Matrix& controls);

}  // namespace knr
