#pragma once

#include <cstdint>
#include <string_view>

#include "knr/core/matrix.h"

namespace knr {

// Derives an independent seed from a seed, a purpose and an index. Every random number of a run
// comes from such a key, so none depends on the threads, or on what else was drawn before.
std::uint64_t DeriveSeed(std::uint64_t seed, std::string_view purpose, std::uint64_t index = 0);

// A counter-based stream (SplitMix64), the same on every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::string_view purpose = "", std::uint64_t index = 0)
      : counter_(DeriveSeed(seed, purpose, index)) {}

  std::uint64_t Bits();
  double Uniform(double lower = 0, double upper = 1);  // never an end of (0, 1)
  int Index(int count);                                // 0 to count − 1
  double Normal();
  Matrix Normal(int rows, int cols, double deviation = 1);

 private:
  std::uint64_t counter_;
};

}  // namespace knr
