#include "knr/core/tile.h"

#include "kernels.h"

namespace knr {
namespace {

Tile Apply(Kernels::Function function, const Tile& x) {
  Tile result;
  function(x, result);
  return result;
}

}  // namespace

Tile sin(const Tile& x) { return Apply(ActiveKernels().sin, x); }
Tile cos(const Tile& x) { return Apply(ActiveKernels().cos, x); }
Tile exp(const Tile& x) { return Apply(ActiveKernels().exp, x); }
Tile log(const Tile& x) { return Apply(ActiveKernels().log, x); }
Tile sqrt(const Tile& x) { return Apply(ActiveKernels().sqrt, x); }
Tile tanh(const Tile& x) { return Apply(ActiveKernels().tanh, x); }
Tile floor(const Tile& x) { return Apply(ActiveKernels().floor, x); }

Tile atan2(const Tile& y, const Tile& x) {
  Tile result;
  ActiveKernels().atan2(y, x, result);
  return result;
}

Tile Clamp(const Tile& x, double lower, double upper) {
  Tile result;
  ActiveKernels().scale_and_clamp(x, 0, 1, static_cast<float>(lower), static_cast<float>(upper),
                                  result);
  return result;
}

Tile pow(const Tile& x, double exponent) {
  if (exponent != std::floor(exponent) || std::abs(exponent) > 1 << 30) {
    return exp(exponent * log(x));
  }
  // A whole exponent also takes a negative base.
  Tile result(1), square = x;
  for (int bits = static_cast<int>(std::abs(exponent)); bits > 0; bits /= 2) {
    if (bits % 2 == 1) result *= square;
    square *= square;
  }
  return exponent < 0 ? 1 / result : result;
}

}  // namespace knr
