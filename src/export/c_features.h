#pragma once

#include "c_writer.h"
#include "knr/features/network.h"

namespace knr {

// A feature map, from what FeatureMap::Save gives. Throws, naming it, on a map of the user's.
CFunction WriteFeatures(const Record& map, CWriter& c);
// The first `layers` layers of a network.
CFunction WriteNetwork(const Network& network, int layers, CWriter& c);

}  // namespace knr
