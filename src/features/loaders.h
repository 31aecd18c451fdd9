#pragma once

#include "knr/features/maps.h"

// Each rebuilds what the map of its name saved.
namespace knr {

FeaturePtr LoadFourier(const Record& record);
FeaturePtr LoadNystrom(const Record& record);

// Throws unless there is one positive, finite lengthscale for each input.
void RequireLengthscales(const Vector& lengthscales, int inputs);

}  // namespace knr
