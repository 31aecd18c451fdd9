#include "tube.h"

#include "../feedback.h"
#include "core/linalg.h"

namespace knr {
namespace {

Matrix Product(const Matrix& a, const Matrix& b) {
  Matrix product(a.rows(), b.cols());
  AddProduct(1, a, b, product);
  return product;
}

}  // namespace

Calibration Calibration::Of(const Model& model) {
  const Vector& noise = model.posterior().noise();
  return {noise, noise, Vector(noise.size(), 1)};
}

Tube::Tube(const Model& model, const Dynamics& dynamics, const Trajectory& path,
           const Options& options) {
  const int n = model.observations().size(), m = model.controls().size(), size = dynamics.states();
  const int steps = options.steps, memory = model.history().size();
  if (!std::ranges::all_of(path.states.values(), [](double x) { return std::abs(x) < 1e30; })) {
    covariances_.assign(steps + 1, Matrix(n, n, std::nan("")));
    return;
  }
  Matrix inputs(steps, m + memory);
  Copy(path.controls.Rows(0, steps).Cols(0, m), inputs);
  Copy(path.states.Rows(0, steps).Cols(n, memory), inputs.Cols(m, memory));
  const Matrix deviations = model.Predict(path.states.Rows(0, steps).Cols(0, n), inputs).deviation;
  const std::vector<Matrix> slopes = SlopesAlong(dynamics, path, steps, m);
  const std::vector<Matrix> gains =
      TrackingGains(slopes, options.sizes, model.controls(), path.controls[0]);

  const Vector sensor = model.noise().sensor;
  Matrix covariance(size, size), biases(size, n);
  const auto keep = [&] {
    Matrix& kept = covariances_.emplace_back(covariance.Rows(0, n).Cols(0, n));
    AddProductTransposed(1, biases.Rows(0, n), biases.Rows(0, n), kept);
    for (int j = 0; j < n; ++j) kept(j, j) += Square(sensor[j]);
  };
  keep();
  for (int t = 0; t < steps; ++t) {
    Matrix closed(slopes[t].Cols(0, size));
    if (!gains.empty()) AddProductTransposed(-1, slopes[t].Cols(size, m), gains[t], closed);
    covariance = Product(closed, Transposed(Product(closed, covariance)));
    biases = Product(closed, biases);
    for (int j = 0; j < n; ++j) {
      const double doubt = options.calibration.Doubt(j, deviations(t, j));
      // An error of an observation is also one of its remembered change.
      const int last = model.history().steps() > 0 ? n + j : j;
      for (int i = j; i <= last; i += n) {
        biases(i, j) += doubt;
        for (int k = j; k <= last; k += n) covariance(i, k) += Square(options.calibration.noise[j]);
      }
    }
    keep();
  }
}

double Tube::Deviation(int step, ConstVectorRef slopes) const {
  const Matrix& covariance = covariances_[step];
  double variance = 0;
  for (int j = 0; j < covariance.rows(); ++j)
    variance += slopes[j] * Dot(covariance[j], slopes.first(covariance.cols()));
  return std::isnan(variance) ? std::numeric_limits<double>::infinity()
                              : std::sqrt(std::max(0.0, variance));
}

Matrix Tube::Deviations() const {
  const Matrix unit = Matrix::Identity(covariances_[0].rows());
  Matrix deviations(static_cast<int>(covariances_.size()), unit.rows());
  for (int t = 0; t < deviations.rows(); ++t) {
    for (int j = 0; j < unit.rows(); ++j) deviations(t, j) = Deviation(t, unit[j]);
  }
  return deviations;
}

}  // namespace knr
