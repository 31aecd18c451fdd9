#include "fitting.h"

#include "core/linalg.h"
#include "coverage.h"
#include "knr/core/statistics.h"

namespace knr {
namespace {

// The noise of greatest evidence, and at least `least`, if that is not empty.
Vector FittedNoise(const Posterior& posterior, ConstMatrixRef targets, const Vector& least) {
  // Of the size of the target. Rollouts in single precision can tell no less.
  constexpr double kLeastNoise = 2e-5;
  Vector noise = posterior.residuals();
  for (int j = 0; j < targets.cols; ++j) {
    for (int i = 0; i < targets.rows; ++i) noise[j] += Square(kLeastNoise * targets(i, j));
    noise[j] = std::max({std::sqrt(noise[j] / targets.rows), least.empty() ? 0 : least[j], 1e-30});
  }
  return noise;
}

// On some rows, with one row an output.
Matrix ErrorSizes(const Basis& basis, const Posterior& posterior, const TrainingRows& all,
                  const std::vector<int>& rows) {
  Matrix errors = Transposed(SelectRows(all.targets, rows));
  AddProductTransposed(-1, posterior.Mean(), (*basis.features())(SelectRows(all.z, rows)), errors);
  for (double& error : errors.mutable_values()) error = std::abs(error);
  return errors;
}

constexpr int kMostComparedRows = 2000;

// One over the root mean square of each target on some rows; 0 for one that is always 0.
Vector InverseSizes(const TrainingRows& all, const std::vector<int>& rows) {
  const Matrix targets = Transposed(SelectRows(all.targets, rows));
  Vector inverses(targets.rows());
  for (int j = 0; j < targets.rows(); ++j) {
    if (const double size = RootMeanSquare(targets[j]); size > 0) inverses[j] = 1 / size;
  }
  return inverses;
}

}  // namespace

void AddWeighted(const FeatureMap& features, const TrainingRows& rows, Posterior& posterior,
                 const std::function<void()>& poll) {
  EachBlock(features, rows.z, [&](int first, Matrix phi) {
    if (poll) poll();
    Matrix targets(rows.targets.Rows(first, phi.rows()));
    ScaleRows(rows.weights.Rows(first, phi.rows()), phi);
    ScaleRows(rows.weights.Rows(first, phi.rows()), targets);
    posterior.AddRows(phi, targets);
  });
}

Posterior FitTo(const TrainingRows& rows, FitEffort effort, Basis& basis) {
  basis.Fit(rows, effort);
  Posterior posterior(basis.features()->size(), 1, Vector(rows.targets.cols, 1));
  Matrix weights(rows.weights);
  if (basis.trained() && effort == FitEffort::kEvidence) basis.DiscountOutliers(rows, weights);
  AddWeighted(*basis.features(), {rows.z, rows.targets, weights}, posterior, basis.options().poll);
  // Over all rows the noise looks small if most are at rest. The evidence saw a fairer sample.
  posterior.set_noise(
      FittedNoise(posterior, rows.targets,
                  effort == FitEffort::kEvidence ? basis.hyperparameters().noise : Vector()));
  return posterior;
}

bool HasRoughErrors(const Basis& basis, const Posterior& posterior, const TrainingRows& all) {
  constexpr double kUnexplained = 0.05;
  constexpr double kHeavyTailed = 0.7;  // the mean size of Gaussian errors is 0.8 deviations
  const std::vector<int> rows = EvenlySpaced(all.z.rows, kMostComparedRows);
  const Vector inverse_sizes = InverseSizes(all, rows);
  std::vector<int> unexplained;
  for (int j = 0; j < all.targets.cols; ++j) {
    if (posterior.noise()[j] * inverse_sizes[j] > kUnexplained) unexplained.push_back(j);
  }
  if (unexplained.empty()) return false;
  const Matrix errors = ErrorSizes(basis, posterior, all, rows);
  return std::ranges::any_of(unexplained, [&](int j) {
    return Mean(errors[j]) < kHeavyTailed * RootMeanSquare(errors[j]);
  });
}

double NetworkError(const Basis& kernel, const TrainingRows& all) {
  constexpr int kRun = 10;
  const std::vector<int> rows = EvenlySpaced(all.z.rows, kMostComparedRows);
  const Vector inverse_sizes = InverseSizes(all, rows);
  // Rows are held out in runs, since neighbours in time would give each other away.
  std::vector<int> fitted, held_out;
  for (int k = 0; k < std::ssize(rows); ++k)
    (k / kRun % 4 == 3 ? held_out : fitted).push_back(rows[k]);
  const auto error = [&](const std::string& map) {
    Basis basis = kernel.WithMap(map);
    const Posterior fit = FitTo({SelectRows(all.z, fitted), SelectRows(all.targets, fitted),
                                 SelectRows(all.weights, fitted)},
                                FitEffort::kEvidence, basis);
    const Matrix sizes = ErrorSizes(basis, fit, all, held_out);
    double sum = 0;
    for (int j = 0; j < sizes.rows(); ++j) sum += Mean(sizes[j]) * inverse_sizes[j];
    return sum;
  };
  return error("network") / error("fourier");
}

}  // namespace knr
