#include "knr/model/basis.h"

#include <algorithm>

#include "knr/core/internal/require.h"
#include "knr/core/linalg.h"
#include "knr/model/coverage.h"

namespace knr {
namespace {

// A standardised input stops here, so that one that has hardly moved so far cannot blow up.
constexpr double kInputLimit = 100;

// An input that has moved no more than rounding explains is left out until it does.
double LeastDeviation(double centre) { return std::max(1e-14 * std::abs(centre), 1e-30); }

std::vector<int> EvenlySpaced(int rows, int count) {
  std::vector<int> chosen(std::min(rows, count));
  for (int i = 0; i < std::ssize(chosen); ++i) {
    chosen[i] = static_cast<int>(std::int64_t{i} * rows / std::ssize(chosen));
  }
  return chosen;
}

// Up to `count` rows that are spread over the space that the points fill.
std::vector<int> SpreadRows(const Matrix& points, int count) {
  constexpr int kCandidatesForEach = 16;
  const std::vector<int> candidates = EvenlySpaced(points.rows(), kCandidatesForEach * count);
  std::vector<int> chosen = FarthestRows(SelectRows(points, candidates), count);
  for (int& row : chosen) row = candidates[row];
  return chosen;
}

// A controller spends most steps near its goal, so half of the rows are taken from all over the
// space. The other half are typical ones, which keeps outliers from ruling the fit.
std::vector<int> EvidenceRows(const Matrix& points, int count) {
  if (points.rows() <= count) return EvenlySpaced(points.rows(), count);
  std::vector<int> rows = SpreadRows(points, count / 2);
  for (const int row : EvenlySpaced(points.rows(), count / 2)) rows.push_back(row);
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

// Scales each column to a root mean square of 1, and returns the factors. A column of zeros gets
// the least of the other factors.
Vector NormalizeColumns(Matrix& m) {
  const Matrix columns = Transposed(m);
  Vector sizes(m.cols());
  for (int f = 0; f < m.cols(); ++f) {
    sizes[f] = std::sqrt(Dot(columns[f], columns[f]) / std::max(1, m.rows()));
  }
  const double largest = *std::max_element(sizes.begin(), sizes.end());
  for (int f = 0; f < m.cols(); ++f) {
    sizes[f] = 1 / (sizes[f] > 0 ? sizes[f] : largest > 0 ? largest : 1);
    for (int i = 0; i < m.rows(); ++i) m(i, f) *= sizes[f];
  }
  return sizes;
}

}  // namespace

Basis::Basis(Space inputs, FeaturePtr given, ModelOptions options, std::uint64_t seed)
    : inputs_(std::move(inputs)), given_(std::move(given)), options_(std::move(options)) {
  using enum InputColumn::Function;
  for (int j = 0; j < inputs_.size(); ++j) {
    if (inputs_.IsAngle(j)) columns_.push_back({j, kSine, 0, 1, kInputLimit});
    columns_.push_back({j, inputs_.IsAngle(j) ? kCosine : kIdentity, 0, 1, kInputLimit});
  }
  const int width = static_cast<int>(columns_.size());
  const bool kernel = !given_ && options_.map != "linear" && options_.map != "polynomial";
  frequencies_ = DrawFrequencies(options_.kernel, kernel ? std::max(1, options_.features / 2) : 0,
                                 width, seed);
  fit_ = Evidence::Typical(width);
  Fit({Matrix(0, inputs_.size()), {}, {}}, FitEffort::kStandardize);
}

// Sets each column's centre and scale from the data, and returns the data in those terms.
Matrix Basis::Standardize(ConstMatrixRef z) {
  for (InputColumn& column : columns_) {
    const bool bounded = inputs_.IsBounded(column.source) && !inputs_.IsAngle(column.source);
    const double lower = inputs_.lower[column.source], upper = inputs_.upper[column.source];
    double centre = bounded ? (lower + upper) / 2 : 0;
    double deviation = bounded ? (upper - lower) / 2 : 1;
    if (z.rows > 0) {
      Vector values = TransformColumns({{column.source, column.function}}, z).values();
      const double first = values[0];
      centre = 0;
      for (double& value : values) centre += (value -= first) / z.rows;
      for (double& value : values) value -= centre;
      centre += first;
      deviation = std::sqrt(Dot(values, values) / z.rows);
    }
    column.centre = centre;
    column.scale = deviation > LeastDeviation(centre) ? 1 / deviation : 0;
  }
  return TransformColumns(columns_, z);
}

void Basis::Fit(const TrainingRows& data, FitEffort effort) {
  const ConstMatrixRef z = data.z;
  const std::vector<InputColumn> before = columns_;
  const Matrix points = Standardize(z);
  const std::vector<int> rows = EvidenceRows(points, options_.evidence_rows);
  const Matrix inputs = SelectRows(points, rows);

  const int degree = options_.map == "polynomial" ? options_.degree : 1;
  const FeaturePtr fixed = given_ ? given_ : PolynomialFeatures(points.cols(), degree);
  Matrix fixed_values = (*fixed)(given_ ? SelectRows(z, rows) : inputs);
  Vector factors = given_ ? NormalizeColumns(fixed_values) : Vector(fixed->size(), 1);

  if (effort == FitEffort::kEvidence && z.rows > 0) {
    Hyperparameters start = fit_;
    for (int j = 0; j < points.cols(); ++j) {
      if (standardized_ && before[j].scale > 0 && columns_[j].scale > 0) {
        start.lengthscales[j] *= columns_[j].scale / before[j].scale;
      }
    }
    fit_ = Evidence(fixed_values, inputs, frequencies_, SelectRows(data.targets, rows),
                    SelectRows(data.weights, rows))
               .Maximize(start);
  }

  standardized_ = z.rows > 0;
  for (double& factor : factors) factor *= fit_.fixed_scale;
  features_ = Scale(fixed, factors);
  if (has_kernel()) {
    features_ = Concatenate({features_, Scale(KernelBlock(points), fit_.kernel_scale)});
  }
  if (!given_) features_ = OnColumns(features_, inputs_.size(), columns_);
}

// The evidence is always that of Fourier features, which stand in for the Nyström ones' kernel.
FeaturePtr Basis::KernelBlock(const Matrix& points) const {
  if (options_.map != "nystrom" || points.rows() == 0) {
    const int size = options_.features;
    return FourierFeatures(Matrix(frequencies_.Rows(0, size / 2)), fit_.lengthscales, size);
  }
  // Landmarks any closer to dependent would cancel in the single precision of rollouts.
  constexpr double kTolerance = 1e-6;
  return NystromFeatures(options_.kernel, fit_.lengthscales,
                         SelectRows(points, SpreadRows(points, options_.features)), kTolerance);
}

Matrix Basis::KernelInputs(ConstMatrixRef z) const {
  Matrix points = TransformColumns(columns_, z);
  for (int i = 0; i < points.rows(); ++i) {
    for (int j = 0; j < points.cols(); ++j) points(i, j) /= fit_.lengthscales[j];
  }
  return points;
}

double Basis::Straying(ConstMatrixRef z) const {
  std::vector<InputColumn> columns = columns_;
  for (InputColumn& column : columns) {
    if (column.scale == 0) column.scale = 1 / LeastDeviation(column.centre);
  }
  const Matrix points = TransformColumns(columns, z);
  return Dot(points.values(), points.values()) - static_cast<double>(points.values().size());
}

Record Basis::Save() const {
  Record record;
  record.Set("standardized", standardized_ ? 1 : 0);
  record.Set("columns", SaveColumns(columns_));
  record.Set("frequencies", frequencies_);
  record.Set("fixed_scale", fit_.fixed_scale);
  record.Set("kernel_scale", fit_.kernel_scale);
  record.Set("lengthscales", fit_.lengthscales);
  record.Set("features", features_->Save());
  return record;
}

void Basis::Restore(const Record& record) {
  const int width = frequencies_.cols();
  const std::vector<InputColumn> saved = LoadColumns(record.GetMatrix("columns", width));
  for (int j = 0; j < width; ++j) {
    columns_[j].centre = saved[j].centre;
    columns_[j].scale = saved[j].scale;
  }
  standardized_ = record.GetInt("standardized") != 0;
  frequencies_ = record.GetMatrix("frequencies", frequencies_.rows(), width);
  fit_ = {record.GetNumber("fixed_scale"), record.GetNumber("kernel_scale"),
          record.GetVector("lengthscales", width)};
  features_ = LoadFeatures(record.GetChild("features"), {given_});
  Require(features_->inputs() == inputs_.size(), "the saved features have {} inputs, not {}",
          features_->inputs(), inputs_.size());
}

}  // namespace knr
