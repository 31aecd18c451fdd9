#pragma once

#include "knr/features/feature_map.h"

namespace knr {

// Features that each see two inputs. A row (i, a, j, b, c) of `units` gives tanh(a·zᵢ + b·zⱼ + c).
FeaturePtr SigmoidFeatures(int inputs, const Matrix& units);

}  // namespace knr
