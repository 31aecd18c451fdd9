#pragma once

#include <span>

#include "knr/certificates/certificate.h"

// Savitzky and Golay's filter, for uneven steps too: a cubic is fitted around each sample.

namespace knr {

inline constexpr int kLeastWindow = 7;

struct Smoothed {
  Matrix states, slopes;
  Vector times;
};

// A window never spans a gap in time. Stretches of under five samples are left out, and with `trim`
// so is half a window at each end, where noise is amplified most.
Smoothed Smooth(const Path& path, int window, bool trim);

struct Noise {
  int window = kLeastWindow;  // the widest that follows the signal about as well as the narrowest
  double slope = 0;           // the typical length of the noise in a derivative
};

// A `window` of 0 is chosen.
Noise MeasureNoise(std::span<const Path> paths, int window);

}  // namespace knr
