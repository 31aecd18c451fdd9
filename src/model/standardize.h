#pragma once

#include <vector>

#include "knr/core/space.h"
#include "knr/features/maps.h"

namespace knr {

// The inputs of a feature map on a space: each entry, with an angle as its sine and cosine, and a
// finite set of more than three levels as their indicators. They are centred and scaled by the
// rows of `data`, or by the bounds if there are none. One that has not moved gets the scale 0.
std::vector<InputColumn> StandardColumns(const Space& space, ConstMatrixRef data);

// The squares of the standardised rows, less what the rows that set the scales would give, summed.
double Straying(std::vector<InputColumn> columns, ConstMatrixRef data);

}  // namespace knr
