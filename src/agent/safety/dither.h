#pragma once

#include "knr/core/random.h"
#include "knr/core/space.h"

namespace knr {

// Shakes a fallback's control. Without that the control would be a function of the state, and its
// effect could not be told apart. Each push is followed by its opposite, so the sum is zero.
class Dither {
 public:
  explicit Dither(Space controls) : controls_(std::move(controls)), pulses_(controls_.size()) {}

  void Reset(std::uint64_t seed);
  // `room` is the share of the usual distance from the limits that is left. Pulses last for
  // multiples of `repeat` steps.
  void Add(VectorRef control, double room, int repeat);

  double size = kFirstSize;  // as a share of the controls' reach

 private:
  static constexpr double kFirstSize = 0.02;
  struct Pulse {
    int length = 0, left = 0;  // of each half, and of both
    double height = 0;
  };

  Space controls_;
  std::vector<Pulse> pulses_;
  Random random_{0};
};

}  // namespace knr
