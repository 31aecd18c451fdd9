#include "basis.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/linalg.h"
#include "core/require.h"
#include "coverage.h"
#include "features/polynomial.h"
#include "knr/core/random.h"

namespace knr {
namespace {

// Impacts give a few errors far larger than the rest. Past this many deviations of the target, an
// error counts for less than its square.
constexpr double kOutlier = 0.1;

Matrix Standardized(ConstMatrixRef m) {
  return TransformColumns(StandardColumns(Space::Unbounded(m.cols), m), m);
}

// Rows are chosen among this many times as many, so that the time does not grow with the data.
constexpr int kCandidatesForEach = 16;

// Up to `count` rows that are spread over the space that the points fill.
std::vector<int> SpreadRows(const Matrix& points, int count) {
  const std::vector<int> candidates = EvenlySpaced(points.rows(), kCandidatesForEach * count);
  std::vector<int> chosen = FarthestRows(SelectRows(points, candidates), count);
  for (int& row : chosen) row = candidates[row];
  return chosen;
}

// A controller spends most steps near its goal, so half of the rows are taken from all over the
// space. The other half are typical ones, which keeps outliers from ruling the fit. A row counts
// once: a machine that stands still repeats one exactly, which would pass for an absence of noise.
std::vector<int> EvidenceRows(const Matrix& points, ConstMatrixRef targets, int count) {
  std::vector<int> rows = EvenlySpaced(points.rows(), kCandidatesForEach * count);
  const auto before = [&](int a, int b) {
    for (const ConstMatrixRef m : {points.ref(), targets}) {
      const auto [mine, other] = std::mismatch(m[a].begin(), m[a].end(), m[b].begin());
      if (mine != m[a].end()) return *mine < *other;
    }
    return false;
  };
  const std::set<int, decltype(before)> distinct(rows.begin(), rows.end(), before);
  rows.assign(distinct.begin(), distinct.end());
  std::sort(rows.begin(), rows.end());
  if (std::ssize(rows) <= count) return rows;

  std::set<int> chosen;
  for (const int i : FarthestRows(SelectRows(points, rows), count / 2)) chosen.insert(rows[i]);
  for (const int i : EvenlySpaced(static_cast<int>(rows.size()), count / 2)) chosen.insert(rows[i]);
  return {chosen.begin(), chosen.end()};
}

// Scales each column to a root mean square of 1, and returns the factors. A column of zeros gets
// the least of the other factors.
Vector NormalizeColumns(Matrix& m) {
  const Matrix columns = Transposed(m);
  Vector sizes(m.cols());
  for (int f = 0; f < m.cols(); ++f) sizes[f] = RootMeanSquare(columns[f]);
  const double largest = *std::max_element(sizes.begin(), sizes.end());
  for (int f = 0; f < m.cols(); ++f) {
    sizes[f] = 1 / (sizes[f] > 0 ? sizes[f] : largest > 0 ? largest : 1);
    for (int i = 0; i < m.rows(); ++i) m(i, f) *= sizes[f];
  }
  return sizes;
}

}  // namespace

Basis::Basis(Space inputs, FeaturePtr given, ModelOptions options, std::uint64_t seed, int outputs,
             Trend trend)
    : inputs_(std::move(inputs)),
      given_(std::move(given)),
      options_(std::move(options)),
      seed_(seed),
      outputs_(outputs),
      trend_(trend) {
  columns_ = StandardColumns(inputs_, {});
  const int width = static_cast<int>(columns_.size());
  if (options_.map == "network") {
    const int first = std::max(1, options_.features / 4),
              second = std::max(1, options_.features / 2);
    network_.emplace(std::vector{width, first, first, second, outputs}, Network::Activation::kSwish,
                     true, seed);
  }
  const bool kernel =
      !given_ && !network_ && options_.map != "linear" && options_.map != "polynomial";
  frequencies_ = DrawFrequencies(options_.kernel, kernel ? std::max(1, options_.features / 2) : 0,
                                 width, seed);
  Require(options_.lengthscales.empty() || (kernel && std::ssize(options_.lengthscales) == width),
          "model.lengthscales has {} numbers, but these features have {} lengthscales",
          options_.lengthscales.size(), kernel ? width : 0);
  fit_ = Evidence::Typical(width);
  Fit({Matrix(0, inputs_.size()), {}, {}}, FitEffort::kStandardize);
}

Basis Basis::WithMap(const std::string& map) const {
  ModelOptions options = options_;
  options.map = map;
  return {inputs_, given_, options, seed_, outputs_, trend_};
}

void Basis::Fit(const TrainingRows& data, FitEffort effort) {
  const ConstMatrixRef z = data.z;
  const std::vector<InputColumn> before = std::exchange(columns_, StandardColumns(inputs_, z));
  const Matrix points = TransformColumns(columns_, z);
  if (network_) return FitNetwork(points, data.targets, effort);
  const std::vector<int> rows = EvidenceRows(points, data.targets, options_.evidence_rows);
  const Matrix inputs = SelectRows(points, rows);

  const int degree = options_.degree > 0 ? options_.degree : options_.map == "polynomial" ? 3 : 1;
  const FeaturePtr fixed = given_                   ? given_
                           : trend_ == Trend::kBowl ? BowlFeatures(points.cols())
                                                    : PolynomialFeatures(points.cols(), degree);
  Matrix fixed_values = (*fixed)(given_ ? SelectRows(z, rows) : inputs);
  Vector factors = given_ ? NormalizeColumns(fixed_values) : Vector(fixed->size(), 1);

  const bool pinned = !options_.lengthscales.empty();
  for (int j = 0; pinned && j < points.cols(); ++j) {
    // A column that has not moved has the scale 0, and any lengthscale will do for it.
    fit_.lengthscales[j] = std::clamp(options_.lengthscales[j] * columns_[j].scale, 1e-6, 1e6);
  }
  if (effort == FitEffort::kEvidence && z.rows > 0) {
    Hyperparameters start = fit_;
    for (int j = 0; !pinned && j < points.cols(); ++j) {
      if (standardized_ && before[j].scale > 0 && columns_[j].scale > 0) {
        start.lengthscales[j] *= columns_[j].scale / before[j].scale;
      }
    }
    fit_ = Evidence(fixed_values, inputs, frequencies_, SelectRows(data.targets, rows),
                    SelectRows(data.weights, rows))
               .Maximize(start, options_.poll, pinned);
  }

  standardized_ = z.rows > 0;
  for (double& factor : factors) factor *= fit_.fixed_scale;
  features_ = Scale(fixed, factors);
  if (has_kernel()) {
    features_ = Concatenate({features_, Scale(KernelBlock(points), fit_.kernel_scale)});
  }
  if (!given_) features_ = OnColumns(features_, inputs_.size(), columns_);
}

// The network goes on from where it was, for a time in proportion to the new rows. The posterior
// then takes the place of its last layer.
void Basis::FitNetwork(const Matrix& points, ConstMatrixRef targets, FitEffort effort) {
  constexpr double kStepsARow = 2, kLeastSteps = 300, kMostSteps = 100'000;
  constexpr double kPriorScale = 3;
  constexpr double kDecayRows = 1000;  // the weights decay as under a prior, less with each row
  if (effort == FitEffort::kEvidence && points.rows() > 0) {
    const double steps = kStepsARow * (points.rows() - trained_rows_);
    Train(points, Standardized(targets),
          {.steps = static_cast<int>(std::clamp(steps, kLeastSteps, kMostSteps)),
           .rate = 0.005,
           .outlier = kOutlier,
           .decay = std::clamp(kDecayRows / points.rows(), 0.05, 1.0),
           .seed = DeriveSeed(0, "batches", points.rows()),
           .poll = options_.poll},
          *network_);
    trained_rows_ = points.rows();
  }
  const FeaturePtr both =
      Concatenate({PolynomialFeatures(points.cols(), std::max(1, options_.degree)),
                   NetworkFeatures(*network_, network_->layers() - 1)});
  features_ = OnColumns(Scale(both, kPriorScale), inputs_.size(), columns_);
}

void Basis::DiscountOutliers(const TrainingRows& data, MatrixRef weights) const {
  const Matrix targets = Standardized(data.targets);
  Matrix fitted(targets.rows(), targets.cols());
  (*OnColumns(NetworkFeatures(*network_, network_->layers()), inputs_.size(), columns_))(data.z,
                                                                                         fitted);
  for (int i = 0; i < weights.rows; ++i) {
    weights(i, 0) /= std::pow(
        1 + SquaredDistance(targets[i], fitted[i]) / (targets.cols() * Square(kOutlier)), 0.4);
  }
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

Vector Basis::Lengthscales() const {
  constexpr double kIgnored = 1e30;  // for a column that has not moved
  Vector lengthscales;
  for (const auto& [lengthscale, column] : std::views::zip(fit_.lengthscales, columns_)) {
    lengthscales.push_back(column.scale > 0 ? lengthscale / column.scale : kIgnored);
  }
  return lengthscales;
}

Matrix Basis::KernelInputs(ConstMatrixRef z) const {
  Matrix points = TransformColumns(columns_, z);
  for (int i = 0; i < points.rows(); ++i) {
    for (int j = 0; j < points.cols(); ++j) points(i, j) /= fit_.lengthscales[j];
  }
  return points;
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
  // A network may still be drawn from it.
  if (undecided())
    record.Set("seed",
               Vector{static_cast<double>(seed_ >> 32), static_cast<double>(seed_ & 0xffffffff)});
  if (network_) record.Set("network", network_->Save());
  if (network_) record.Set("trained_rows", trained_rows_);
  return record;
}

void Basis::Restore(const Record& record) {
  if (record.Has("seed")) {
    seed_ = 0;
    for (const double half : record.GetVector("seed", 2)) {
      Require(half >= 0 && half < 0x1p32, "the saved seed holds {}", half);
      seed_ = seed_ << 32 | static_cast<std::uint64_t>(half);
    }
  }
  if (undecided() && record.Has("network.widths")) *this = WithMap("network");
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
  if (network_) {
    network_ = Network::Load(record.GetChild("network"));
    trained_rows_ = std::max(0, record.GetInt("trained_rows"));
  }
  features_ = LoadFeatures(record.GetChild("features"), {given_});
  Require(features_->inputs() == inputs_.size(), "the saved features have {} inputs, not {}",
          features_->inputs(), inputs_.size());
}

}  // namespace knr
