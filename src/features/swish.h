#pragma once

#include <cmath>

namespace knr {

// Network::Activation::kSwish and its derivative. It has no branch, so that loops over it
// vectorise.
template <typename T>
struct Swish {
  explicit Swish(T x) {
    const T third = x * (T{1} / 3);
    const T t = (std::abs(third + 1) - std::abs(third - 1)) / 2;  // clamped to ±1
    const T gate = T{0.5} + t * (T{0.75} - T{0.25} * t * t);
    value = x * gate;
    slope = gate + T{0.75} * t * (1 - t * t);
  }

  T value, slope;
};

}  // namespace knr
