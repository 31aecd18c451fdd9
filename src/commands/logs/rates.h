#pragma once

#include <string>

#include "knr/core/matrix.h"

namespace knr {

// The usual step of a column of times, with gaps and restarts left out; 0 if it seldom increases.
// It is a mean, so jitter and rounding cancel. Throws if the step changes along the `file`.
double TimeStep(ConstMatrixRef times, const std::string& file);

// Whether a model of one time step serves for the other. 0 stands for a step that is not known.
bool SameRate(double step, double other);

}  // namespace knr
