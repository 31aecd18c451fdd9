#include "knr/certificates/bounds.h"

#include <boost/math/special_functions/beta.hpp>

#include "core/require.h"
#include "knr/core/scalar.h"

namespace knr {
namespace {

void RequireCounts(std::int64_t violations, std::int64_t count, double delta) {
  Require(violations >= 0 && violations <= count, "there are {} violations in {} trajectories",
          violations, count);
  Require(delta > 0 && delta < 1, "delta is {}; it must be between 0 and 1", delta);
}

}  // namespace

double BinomialBound(std::int64_t violations, std::int64_t count, double delta) {
  RequireCounts(violations, count, delta);
  if (violations == count) return 1;
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return boost::math::ibetac_inv(static_cast<double>(violations + 1),
                                 static_cast<double>(count - violations), delta, Policy());
}

double ChernoffBound(std::int64_t violations, std::int64_t count, double delta) {
  RequireCounts(violations, count, delta);
  if (violations == count) return 1;
  const double seen = static_cast<double>(violations) / static_cast<double>(count);
  double low = seen, high = 1;
  for (int i = 0; i < 100; ++i) {
    const double p = (low + high) / 2;
    const double divergence = (seen > 0 ? seen * std::log(seen / p) : 0) +
                              (1 - seen) * (std::log1p(-seen) - std::log1p(-p));
    (divergence * static_cast<double>(count) <= -std::log(delta) ? low : high) = p;
  }
  return high;
}

double ConvexProgramBound(std::int64_t parameters, std::int64_t count, double delta) {
  Require(parameters >= 1, "parameters is {}; it must be positive", parameters);
  return BinomialBound(std::min(parameters - 1, count), count, delta);
}

double FailingRadius(double error_bound, double volume, int dimensions) {
  Require(error_bound >= 0 && error_bound <= 1 && volume > 0 && dimensions >= 1,
          "error_bound, volume and dimensions are {}, {} and {}; the first must be from 0 to 1, "
          "and the others positive",
          error_bound, volume, dimensions);
  const double half = dimensions / 2.0;
  const double log_ball = half * std::log(kPi) - boost::math::lgamma(half + 1);
  return std::exp((std::log(error_bound * volume) - log_ball) / dimensions);
}

double DeterministicRadius(const Regularity& constants, double rate, double slack) {
  const auto& [curvature, value_slope, decrease_slope, spread] = constants;
  Require(slack > 0 && slack < 1, "slack is {}; it must be between 0 and 1", slack);
  Require(rate > 0 && curvature > 0 && value_slope >= 0 && decrease_slope >= 0 && spread >= 0,
          "the rate and least_curvature must be positive, and no constant may be negative");
  return std::sqrt((decrease_slope + rate * value_slope) * spread / (slack * rate * curvature));
}

}  // namespace knr
