#include "regression.h"

#include <algorithm>

#include "core/linalg.h"
#include "core/require.h"
#include "fitting.h"

namespace knr {
namespace {

constexpr int kLeastComparedRows = 80;

Vector GivenNoise(const Prior& prior, int outputs) {
  Vector noise(outputs, prior.noise > 0 ? prior.noise : 1);
  if (!prior.scales.empty()) RequireFinite("the prior's scales", prior.scales, outputs);
  for (size_t j = 0; j < prior.scales.size(); ++j) noise[j] *= prior.scales[j];
  return noise;
}

}  // namespace

Regression::Regression(const Space& inputs, int outputs, const Prior& prior,
                       const ModelOptions& options, std::uint64_t seed, Trend trend)
    : given_(prior.features),
      basis_(prior.noise > 0
                 ? std::nullopt
                 : std::make_optional<Basis>(inputs, given_, options, seed, outputs, trend)),
      posterior_(features()->size(), basis_ ? 1 : Square(prior.noise / prior.weight_deviation),
                 GivenNoise(prior, outputs), prior.blocks),
      data_(0, inputs.size() + outputs + 1),
      extent_(inputs),
      fitted_residuals_(outputs) {}

void Regression::Add(const TrainingRows& rows) {
  // The user's features may still fail, in any block.
  std::optional<Posterior> updated;
  if (rows.z.rows > kBlockRows) updated = posterior_;
  AddWeighted(*features(), rows, updated ? *updated : posterior_);
  if (updated) posterior_ = std::move(*updated);
  if (!basis_) return;
  Store(rows);
  Cover(rows.z);
  extent_.Add(rows.z, rows.targets);
  straying_ += basis_->Straying(rows.z);
}

void Regression::Store(const TrainingRows& rows) {
  const int first = data_.rows();
  data_.Resize(first + rows.z.rows);
  const MatrixRef added = data_.Rows(first, rows.z.rows);
  Copy(rows.z, added);
  Copy(rows.targets, added.Cols(rows.z.cols, rows.targets.cols));
  Copy(rows.weights, added.Cols(added.cols - 1, 1));
}

void Regression::Cover(ConstMatrixRef z) {
  if (!basis_ || !basis_->has_kernel()) return;
  const Matrix points = basis_->KernelInputs(z);
  for (int i = 0; i < points.rows(); ++i) coverage_.Add(points[i]);
}

void Regression::Refit(FitEffort effort, const TrainingRows& more) {
  if (!basis_) return Add(more);
  const int before = data_.rows();
  if (more.z.rows > 0) Store(more);
  if (data_.rows() == 0) return;
  try {
    Basis basis = *basis_;
    Posterior posterior = FitTo(rows(), effort, basis);
    Adopt(std::move(basis), std::move(posterior), effort);
  } catch (...) {
    data_.Resize(before);
    throw;
  }
}

Regression Regression::Emptied() const {
  Regression copy = *this;
  copy.data_ = Matrix(0, data_.cols());
  return copy;
}

void Regression::KeepLast(int count) {
  Require(count >= 1, "a model cannot keep {} transitions", count);
  if (!basis_ || count >= data_.rows()) return;
  // A few earlier rows stay, as if their noise were as large as the change. They keep the rough
  // shape of the system in places where it has not been since.
  constexpr int kEarlierRows = 30;
  const int earlier = data_.rows() - count;
  const Matrix predicted = Predict(rows().z.Rows(earlier, count)).mean;
  double weight = 1;
  for (int j = 0; j < predicted.cols(); ++j) {
    double squares = 0;
    for (int i = 0; i < count; ++i)
      squares += Square(rows().targets(earlier + i, j) - predicted(i, j));
    weight = std::min(weight, 0.5 * posterior_.noise()[j] / std::sqrt(squares / count));
  }
  Matrix kept = SelectRows(
      data_,
      FarthestRows(TransformColumns(StandardColumns(Space::Unbounded(rows().z.cols), rows().z),
                                    rows().z.Rows(0, earlier)),
                   kEarlierRows));
  for (int i = 0; i < kept.rows(); ++i) kept[i].back() *= weight;
  for (int i = earlier; i < data_.rows(); ++i) kept.AppendRow(data_[i]);
  data_ = std::move(kept);
  Posterior posterior(posterior_.features(), posterior_.ridge(), posterior_.noise());
  AddWeighted(*features(), rows(), posterior);
  Adopt(*basis_, std::move(posterior), FitEffort::kEvidence);
}

void Regression::TryNetwork(double bar) {
  if (!basis_ || !basis_->undecided() || data_.rows() < kLeastComparedRows) return;
  if (compared_rows_ != data_.rows()) network_error_ = NetworkError(*basis_, rows());
  compared_rows_ = data_.rows();
  if (!(network_error_ < bar)) return;
  Basis basis = basis_->WithMap("network");
  Posterior posterior = FitTo(rows(), FitEffort::kEvidence, basis);
  Adopt(std::move(basis), std::move(posterior), FitEffort::kEvidence);
}

bool Regression::LooksRough() const {
  return basis_ && basis_->undecided() && data_.rows() >= kLeastComparedRows &&
         HasRoughErrors(*basis_, posterior_, rows());
}

void Regression::Adopt(Basis basis, Posterior posterior, FitEffort effort) {
  basis_ = std::move(basis);
  posterior_ = std::move(posterior);
  coverage_ = {};
  Cover(rows().z);
  extent_.Reset(rows().z, rows().targets);
  fitted_rows_ = data_.rows();
  fitted_residuals_ = posterior_.residuals();
  straying_ = 0;
  if (effort == FitEffort::kEvidence) evidence_rows_ = fitted_rows_;
}

bool Regression::Outgrown() const {
  // A system that diverges would outgrow them at every step.
  const int added = data_.rows() - fitted_rows_;
  return added >= std::max(3, fitted_rows_ / 50) && straying_ > 10.0 * data_.rows();
}

bool Regression::RefitDue(FitEffort effort) const {
  constexpr double kGrowth = 1, kGrowthIfSurprised = 0.2;
  constexpr double kSurprise = 4;  // times the squared errors that the model expected
  if (Outgrown() || (effort == FitEffort::kEvidence && evidence_rows_ < fitted_rows_)) return true;
  const int added = data_.rows() - fitted_rows_;
  // A network gains from every new row. Its fits are spaced so that their time stays linear too.
  constexpr int kRowsBetweenTrainings = 250;
  if (basis_ && basis_->trained() && added >= std::max(kRowsBetweenTrainings, fitted_rows_ / 200))
    return true;
  if (added == 0 || added < kGrowthIfSurprised * fitted_rows_) return false;
  for (int j = 0; j < posterior_.outputs(); ++j) {
    const double errors = posterior_.residuals()[j] - fitted_residuals_[j];
    if (errors > kSurprise * added * Square(posterior_.noise()[j])) return true;
  }
  return added >= kGrowth * fitted_rows_;
}

void Regression::KeepScale() {
  constexpr int kEarlyRows = 512;  // up to here a rescaling takes about as long as a control step
  const bool early = evidence_rows_ == 0 && data_.rows() <= kEarlyRows;
  if (early ? RefitDue(FitEffort::kStandardize) : Outgrown()) Refit(FitEffort::kStandardize);
}

void Regression::SetWeights(ConstMatrixRef weights) {
  posterior_.SetMean(weights);
  if (data_.rows() == 0) return;
  Matrix errors = Transposed(rows().targets);
  EachBlock(*features(), rows().z, [&](int first, const Matrix& phi) {
    AddProductTransposed(-1, weights, phi, errors.Cols(first, phi.rows()));
  });
  Vector noise = posterior_.noise();
  for (int j = 0; j < errors.rows(); ++j) noise[j] = std::max(noise[j], RootMeanSquare(errors[j]));
  posterior_.set_noise(noise);
}

Prediction Regression::Predict(ConstMatrixRef z) const {
  const Matrix weights = posterior_.Mean();
  Prediction prediction{Matrix(z.rows, weights.rows()), Matrix(z.rows, weights.rows())};
  const bool has_kernel = basis_ && basis_->has_kernel();
  const Matrix points = has_kernel ? basis_->KernelInputs(z) : Matrix();
  // Far from the data, over the noise's variance: the kernel's prior, and at least the targets' own
  // mean square, since few features can fit well under a prior that is far too small.
  Vector far_variances(weights.rows());
  if (has_kernel) {
    const Matrix explained = posterior_.Deviation(Matrix(weights.rows(), weights.cols()));  // −W̄L
    for (int j = 0; j < weights.rows(); ++j) {
      const double square = Dot(explained[j], explained[j]) / std::max(1, data_.rows());
      far_variances[j] = std::max(Square(basis_->hyperparameters().kernel_scale),
                                  square / Square(posterior_.noise()[j]));
    }
  }
  Scratch scratch;
  EachBlock(*features(), z, [&](int first, const Matrix& phi) {
    AddProductTransposed(1, phi, weights, prediction.mean.Rows(first, phi.rows()));
    const Vector leverages = posterior_.Leverages(phi);
    for (int i = first; i < first + phi.rows(); ++i) {
      const double variance =
          leverages[i - first] + features()->MissedVariance(z[i], scratch) / posterior_.ridge();
      // The variance rises to that from a lengthscale beyond the data.
      const double beyond = has_kernel ? std::max(0.0, coverage_.Distance(points[i]) - 1) : 0;
      const double share = Square(std::expm1(-Square(beyond)));
      const double outside = extent_.Outside(z[i]);
      for (int j = 0; j < weights.rows(); ++j) {
        prediction.deviation(i, j) =
            posterior_.noise()[j] * std::sqrt(1 + std::max(variance, share * far_variances[j]));
        if (outside > 0)
          prediction.deviation(i, j) =
              std::hypot(prediction.deviation(i, j), extent_.Doubt(outside, j));
      }
    }
  });
  return prediction;
}

Matrix Regression::Doubts(ConstMatrixRef z, bool outside_only) const {
  Matrix doubts = outside_only ? Matrix(z.rows, posterior_.outputs()) : Predict(z).deviation;
  for (int i = 0; i < z.rows; ++i) {
    const double outside = outside_only ? extent_.Outside(z[i]) : 0;
    for (int j = 0; j < doubts.cols(); ++j) {
      doubts(i, j) =
          outside > 0
              ? extent_.Doubt(outside, j)
              : std::sqrt(std::max(0.0, Square(doubts(i, j)) - Square(posterior_.noise()[j])));
    }
  }
  return doubts;
}

std::vector<Choice> Regression::Choices() const {
  if (given_)
    return {{"features", Value("default"), "The problem gives its own features.", "model.map"}};
  const ModelOptions& options = basis_->options();
  std::string reason = "The options ask for it.";
  if (network_error_ > 0) {
    reason = std::format(
        "On held-out transitions, a network's error was {:.2f} times that of Fourier features.",
        network_error_);
  } else if (basis_->undecided()) {
    reason = "Fourier features are the default, and nothing in their errors called for a network.";
  }
  std::vector<Choice> choices = {
      {"features", Value(options.map == "default" ? "fourier" : options.map), reason, "model.map"}};
  if (basis_->has_kernel()) {
    choices.push_back(
        {"lengthscales", basis_->Lengthscales(),
         !options.lengthscales.empty() ? "An option sets them."
         : evidence_rows_ == 0
             ? "They are typical ones; nothing has been fitted yet."
             : std::format("They have the greatest evidence on {} transitions.", evidence_rows_),
         "model.lengthscales"});
  }
  return choices;
}

TrainingRows Regression::rows() const {
  const int inputs = features()->inputs(), outputs = posterior_.outputs();
  if (data_.rows() == 0) return {};
  return {data_.Cols(0, inputs), data_.Cols(inputs, outputs), data_.Cols(inputs + outputs, 1)};
}

Record Regression::Save() const {
  Record record;
  record.Set("posterior", posterior_.Save());
  if (!basis_) return record;
  record.Set("basis", basis_->Save());
  record.Set("data", Matrix(data_.ref()));
  if (!coverage_.empty()) record.Set("coverage", coverage_.Save());
  record.Set("fitted_rows", fitted_rows_);
  record.Set("evidence_rows", evidence_rows_);
  record.Set("fitted_residuals", fitted_residuals_);
  record.Set("straying", straying_);
  if (network_error_ > 0) record.Set("network_error", network_error_);
  return record;
}

void Regression::Restore(const Record& record) {
  const int outputs = posterior_.outputs();
  posterior_ = Posterior::Load(record.GetChild("posterior"));
  if (basis_) {
    basis_->Restore(record.GetChild("basis"));
    data_ = Matrix(record.GetMatrix("data", -1, data_.cols()).ref());
    fitted_rows_ = record.GetInt("fitted_rows");
    evidence_rows_ = record.GetInt("evidence_rows");
    fitted_residuals_ = record.GetVector("fitted_residuals", outputs);
    straying_ = record.GetNumber("straying");
    extent_.Reset(rows().z, rows().targets);
    if (record.Has("network_error")) network_error_ = record.GetNumber("network_error");
    if (record.Has("coverage.radius")) {
      coverage_.Restore(record.GetChild("coverage"),
                        static_cast<int>(basis_->hyperparameters().lengthscales.size()));
    } else {
      Cover(data_.Cols(0, features()->inputs()));
    }
  }
  Require(posterior_.features() == features()->size() && posterior_.outputs() == outputs,
          "the saved posterior does not fit the saved features");
}

}  // namespace knr
