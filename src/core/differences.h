#pragma once

#include <algorithm>
#include <cmath>

#include "knr/core/matrix.h"
#include "knr/core/scratch.h"

namespace knr {

// Central differences of f(z, y), which writes `outputs` values. Calls store(output, input, slope).
template <typename F, typename Store>
void CentralDifferences(const F& f, ConstVectorRef at, int outputs, double relative_step,
                        Scratch& scratch, const Store& store) {
  Scratch::Frame frame(scratch);
  const VectorRef z = frame.Take<double>(std::ssize(at));
  const VectorRef above = frame.Take<double>(outputs);
  const VectorRef below = frame.Take<double>(outputs);
  Copy(at, z);
  for (int j = 0; j < std::ssize(z); ++j) {
    const double step = relative_step * std::max(1.0, std::abs(at[j]));
    z[j] = at[j] + step;
    f(z, above);
    z[j] = at[j] - step;
    f(z, below);
    z[j] = at[j];
    for (int i = 0; i < outputs; ++i) store(i, j, (above[i] - below[i]) / (2 * step));
  }
}

// Balances rounding against truncation: the cube root of the machine's epsilon.
inline constexpr double kDifferenceStep = 6e-6;
// Longer, for differences of a gradient, which may itself be a difference.
inline constexpr double kSecondDifferenceStep = 1e-4;

}  // namespace knr
