#pragma once

#include "knr/features/feature_map.h"

namespace knr {

// 1, z and the square of each entry of z: a quadratic with no products, whose size is linear.
FeaturePtr SquareFeatures(int inputs);

// A whole quadratic while the inputs are few, and otherwise SquareFeatures.
FeaturePtr BowlFeatures(int inputs);

}  // namespace knr
