#pragma once

#include <array>
#include <cstddef>

namespace knr {

// One classical fourth-order step of ẋ = rate(x).
template <typename T, size_t kSize, typename Rate>
std::array<T, kSize> RungeKutta(const std::array<T, kSize>& x, double dt, const Rate& rate) {
  constexpr double kAdvance[] = {0.5, 0.5, 1, 0}, kWeight[] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
  std::array<T, kSize> next = x, stage = x;
#pragma GCC unroll 1
  for (int k = 0; k < 4; ++k) {
    const std::array<T, kSize> slope = rate(stage);
    for (size_t i = 0; i < kSize; ++i) {
      next[i] += kWeight[k] * dt * slope[i];
      stage[i] = x[i] + kAdvance[k] * dt * slope[i];
    }
  }
  return next;
}

}  // namespace knr
