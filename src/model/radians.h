#pragma once

#include <string_view>

#include "knr/core/space.h"

namespace knr {

// Throws, with the `advice` at the end of the message, if the angles among the states seem to be in
// degrees. That is so if they often jump by more than half a turn, or if a small model fits the
// transitions far better with them read as degrees.
void RequireRadians(const Space& states, ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next,
                    std::string_view advice);

}  // namespace knr
