#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/random.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

// The length of a frequency at a quantile: χ for the Gaussian kernel, and for Matérn's that of a
// Student vector with 2ν degrees of freedom.
double Length(Kernel kernel, int inputs, double quantile) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  if (kernel == Kernel::kGaussian) {
    return std::sqrt(2 * boost::math::gamma_p_inv(inputs / 2.0, quantile, Policy()));
  }
  const double nu = static_cast<int>(kernel) - 0.5;
  double rest = 0;
  const double share = boost::math::ibeta_inv(inputs / 2.0, nu, quantile, &rest, Policy());
  return std::sqrt(2 * nu * share / rest);
}

}  // namespace

Matrix DrawFrequencies(Kernel kernel, int count, int inputs, std::uint64_t seed) {
  Require(count >= 0 && count <= kMaxFeatures, "count is {}; it must be from 0 to {}", count,
          kMaxFeatures);
  Require(inputs >= 1, "there must be at least one input, with its lengthscale");
  Random random(seed, "frequencies");
  Matrix frequencies = random.Normal(count, inputs);
  for (int i = 0; i < count; ++i) {
    const VectorRef row = frequencies[i];
    for (int earlier = i - i % inputs; earlier < i; ++earlier) {
      const double overlap = Dot(row, frequencies[earlier]);
      for (int j = 0; j < inputs; ++j) row[j] -= overlap * frequencies(earlier, j);
    }
    const double norm = std::sqrt(Dot(row, row));
    for (double& entry : row) entry /= norm;
  }
  for (int i = 0; i < count; ++i) {
    const double length = Length(kernel, inputs, (i + random.Uniform()) / count);
    for (double& entry : frequencies[i]) entry *= length;
  }
  return frequencies;
}

}  // namespace knr
