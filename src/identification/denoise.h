#pragma once

#include "transitions.h"

namespace knr {

// Replaces the states of recordings by estimates that are free of sensor noise, and returns the
// levels of noise. It fits a small model and the noise in turn, by their likelihood under a filter.
// `pinned` is the sensor noise if that is known.
NoiseLevels Denoise(const Pairing& pairing, const Space& controls, const Vector& pinned,
                    const std::function<void()>& poll, std::vector<Recording>& recordings);

}  // namespace knr
