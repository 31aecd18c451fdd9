#include "knr/model/confidence_ball.h"

#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/scalar.h"

namespace knr {

ConfidenceBall::ConfidenceBall(const Posterior& posterior, double delta, double weight_bound)
    : posterior_(posterior), noise_(RootMeanSquare(posterior.noise())) {
  Require(delta > 0 && delta < 1, "delta is {}; it must be between 0 and 1", delta);
  Require(weight_bound >= 0, "weight_bound is {}; it must not be negative", weight_bound);
  const double least_noise = *std::min_element(posterior.noise().begin(), posterior.noise().end());
  const double bound =
      weight_bound > 0 ? weight_bound * noise_ / least_noise : ScaledNorm(posterior.Mean());
  // A ½-net of the sphere has at most 5^d points, and one of them sees 7/8 of a spectral norm.
  const double logarithms =
      posterior.InformationGain() + 2 * posterior.outputs() * std::log(5.0) - 2 * std::log(delta);
  beta_ = 64.0 / 49 * (posterior.ridge() * Square(bound) + Square(noise_) * logarithms);
}

double ConfidenceBall::radius() const { return std::sqrt(beta_) / noise_; }

double ConfidenceBall::SquaredDistance(ConstMatrixRef weights) const {
  return Square(ScaledNorm(posterior_.Deviation(weights)));
}

double ConfidenceBall::ScaledNorm(Matrix m) const {
  for (int j = 0; j < m.rows(); ++j) {
    for (double& entry : m[j]) entry *= noise_ / posterior_.noise()[j];
  }
  return SpectralNorm(m);
}

}  // namespace knr
