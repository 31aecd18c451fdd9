#include "knr/model/model.h"

#include <algorithm>

#include "knr/core/internal/require.h"
#include "knr/core/linalg.h"

namespace knr {
namespace {

// Features are evaluated for this many rows at a time, so that memory does not grow with them.
constexpr int kBlockRows = 2048;

template <typename Visit>
void EachBlock(const FeatureMap& features, ConstMatrixRef z, const Visit& visit) {
  for (int first = 0; first < z.rows; first += kBlockRows) {
    visit(first, features(Matrix(z.Rows(first, std::min(kBlockRows, z.rows - first)))));
  }
}

void AddWeighted(const FeatureMap& features, const TrainingRows& rows, Posterior& posterior) {
  EachBlock(features, rows.z, [&](int first, Matrix phi) {
    Matrix targets(rows.targets.Rows(first, phi.rows()));
    ScaleRows(rows.weights.Rows(first, phi.rows()), phi);
    ScaleRows(rows.weights.Rows(first, phi.rows()), targets);
    posterior.AddRows(phi, targets);
  });
}

void RequireRows(std::string_view name, ConstMatrixRef m, int rows, int cols) {
  Require(m.rows == rows && m.cols == cols, "{} is {} by {}, not {} by {}", name, m.rows, m.cols,
          rows, cols);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < cols; ++j) {
      // Rollouts are in single precision.
      if (!(std::abs(m(i, j)) < 1e30)) Fail("{}[{}] is {} in row {}", name, j, m(i, j), i);
    }
  }
}

Space JoinSpaces(const Space& a, const Space& b) {
  Space joined{a.lower, a.upper, a.angles};
  joined.lower.insert(joined.lower.end(), b.lower.begin(), b.lower.end());
  joined.upper.insert(joined.upper.end(), b.upper.begin(), b.upper.end());
  for (const int j : b.angles) joined.angles.push_back(a.size() + j);
  return joined;
}

// The prior as it applies: naming a built-in map sets aside the given one and what came with it.
Prior Checked(Prior prior, const ModelOptions& options, const Space& observations,
              const Space& controls) {
  observations.Validate("observations");
  controls.Validate("controls");
  const std::vector<std::string> maps = ModelOptions::Maps();
  if (std::find(maps.begin(), maps.end(), options.map) == maps.end()) {
    FailUnknown("model.map", options.map, maps);
  }
  if (options.map != "default") prior = {.nominal = prior.nominal};
  const int states = observations.size(), inputs = states + controls.size();
  if (prior.features) {
    Require(prior.features->inputs() == inputs,
            "the features have {} inputs, but there are {} states and {} controls",
            prior.features->inputs(), states, controls.size());
  }
  if (prior.nominal) {
    Require(prior.nominal->states() == states && prior.nominal->controls() == controls.size(),
            "the nominal model has {} states and {} controls, not {} and {}",
            prior.nominal->states(), prior.nominal->controls(), states, controls.size());
  }
  Require(
      (prior.noise == 0 && prior.weight_deviation == 0) ||
          (prior.features && prior.noise > 0 && prior.weight_deviation > 0),
      "noise is {} and weight_deviation is {}; give both, positive and with features, or neither",
      prior.noise, prior.weight_deviation);
  return prior;
}

}  // namespace

Model::Model(Space observations, Space controls, Prior prior, const ModelOptions& options,
             std::uint64_t seed)
    : observations_(std::move(observations)),
      controls_(std::move(controls)),
      options_(Validated("model", options)),
      prior_(Checked(std::move(prior), options_, observations_, controls_)),
      basis_(prior_.noise > 0 ? std::nullopt
                              : std::make_optional<Basis>(JoinSpaces(observations_, controls_),
                                                          prior_.features, options_, seed)),
      posterior_(features()->size(), basis_ ? 1 : Square(prior_.noise / prior_.weight_deviation),
                 Vector(states(), basis_ ? 1 : prior_.noise)),
      data_(0, 3 * states() + controls_.size() + 1),
      envelope_(states()),
      fitted_residuals_(states()) {}

double Model::weight_bound() const {
  return options_.weight_bound > 0 ? options_.weight_bound : prior_.weight_bound;
}

Matrix Model::Inputs(ConstMatrixRef x, ConstMatrixRef u) const {
  RequireRows("x", x, x.rows, states());
  RequireRows("u", u, x.rows, controls_.size());
  Matrix z(x.rows, x.cols + u.cols);
  Copy(x, z.Cols(0, x.cols));
  Copy(u, z.Cols(x.cols, u.cols));
  return z;
}

Matrix Model::Nominal(ConstMatrixRef z) const {
  Matrix base(z.Cols(0, states()));
  Scratch scratch;
  for (int i = 0; prior_.nominal && i < z.rows; ++i) {
    prior_.nominal->Step(z[i].first(states()), z[i].subspan(states()), base[i], scratch);
  }
  RequireRows("the nominal model's next state", base, z.rows, states());
  return base;
}

void Model::Add(ConstVectorRef x, ConstVectorRef u, ConstVectorRef next) {
  AddRows(AsRow(x), AsRow(u), AsRow(next));
}

void Model::AddRows(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next) {
  const Matrix z = Inputs(x, u);
  RequireRows("next", next, x.rows, states());
  Matrix targets = Nominal(z);
  for (int i = 0; i < z.rows(); ++i) {
    for (int j = 0; j < states(); ++j) targets(i, j) = next(i, j) - targets(i, j);
    for (const int j : observations_.angles) targets(i, j) = WrapAngle(targets(i, j));
  }
  Vector weights(z.rows(), 1);
  if (fitted_rows_ > 0) Uncensor(z, next, targets, weights);
  // The user's features may still fail, in any block.
  std::optional<Posterior> updated;
  if (z.rows() > kBlockRows) updated = posterior_;
  AddWeighted(*features(), {z, targets, AsColumn(weights)}, updated ? *updated : posterior_);
  if (updated) posterior_ = std::move(*updated);
  if (!basis_) return;

  const int first = data_.rows();
  Vector row;
  for (int i = 0; i < z.rows(); ++i) {
    row.assign(z[i].begin(), z[i].end());
    row.insert(row.end(), targets[i].begin(), targets[i].end());
    row.push_back(weights[i]);
    row.insert(row.end(), next[i].begin(), next[i].end());
    data_.AppendRow(row);
  }
  Track(data_.Rows(first, z.rows()));
  straying_ += basis_->Straying(z);
}

// A state that ends on its bound was cut short there, as it is in rollouts. So a prediction past
// the bound is right, and becomes the target. The cut also puts a kink into the other states, which
// smooth features could fit only by spoiling the rest, so the row counts as that much noisier.
void Model::Uncensor(ConstMatrixRef z, ConstMatrixRef next, MatrixRef targets,
                     VectorRef weights) const {
  constexpr double kMostKink =
      0.03;  // of the target; more would keep the model from learning there
  Matrix mean, phi(1, features()->size());
  Scratch scratch;
  for (int i = 0; i < z.rows; ++i) {
    for (int j = 0; j < states(); ++j) {
      const bool low = next(i, j) == observations_.lower[j],
                 high = next(i, j) == observations_.upper[j];
      if (low == high || observations_.IsAngle(j)) continue;
      if (mean.rows() == 0) mean = posterior_.Mean();
      features()->Evaluate(z.Rows(i, 1), phi, scratch);
      const double predicted = Dot(mean[j], phi[0]);
      const double cut = (high ? 1 : -1) * (predicted - targets(i, j));
      if (!(cut > 0)) continue;
      targets(i, j) = predicted;
      const double noise = posterior_.noise()[j],
                   kink = std::min(cut, kMostKink * envelope_.Width(j));
      weights[i] = std::min(weights[i], noise / std::hypot(noise, kink));
    }
  }
}

TrainingRows Model::Training() const {
  const int inputs = features()->inputs();
  return {data_.Cols(0, inputs), data_.Cols(inputs, states()), data_.Cols(inputs + states(), 1)};
}

void Model::Track(ConstMatrixRef data) {
  const int inputs = features()->inputs();
  for (int i = 0; i < data.rows; ++i) {
    envelope_.Add(data[i].last(states()), data[i].subspan(inputs, states()));
  }
  Cover(data.Cols(0, inputs));
}

void Model::Cover(ConstMatrixRef z) {
  if (!basis_ || !basis_->has_kernel()) return;
  const Matrix points = basis_->KernelInputs(z);
  for (int i = 0; i < points.rows(); ++i) coverage_.Add(points[i]);
}

void Model::Refit(FitEffort effort) {
  if (!basis_ || data_.rows() == 0) return;
  const int rows = data_.rows();
  const TrainingRows training = Training();
  Basis basis = *basis_;
  basis.Fit(training, effort);
  Posterior posterior(basis.features()->size(), 1, posterior_.noise());
  AddWeighted(*basis.features(), training, posterior);

  // Of the size of the target. Rollouts in single precision can tell no less.
  constexpr double kLeastNoise = 2e-5;
  Vector noise(states());
  for (int j = 0; j < states(); ++j) {
    double squares = 0;
    for (int i = 0; i < rows; ++i) squares += Square(kLeastNoise * training.targets(i, j));
    // A state that has never changed is known as well as its digits allow.
    const double rounding = std::max(1e-15 * envelope_.magnitudes()[j], 1e-30);
    noise[j] = std::max(std::sqrt((posterior.residuals()[j] + squares) / rows), rounding);
  }
  posterior.set_noise(noise);

  basis_ = std::move(basis);
  posterior_ = std::move(posterior);
  coverage_ = {};
  Cover(training.z);
  fitted_rows_ = rows;
  straying_ = 0;
  fitted_residuals_ = posterior_.residuals();
  if (effort == FitEffort::kEvidence) evidence_rows_ = rows;
}

bool Model::Outgrown() const {
  // A system that diverges would outgrow them at every step.
  const int added = data_.rows() - fitted_rows_;
  return added >= std::max(3, fitted_rows_ / 50) && straying_ > 10.0 * data_.rows();
}

bool Model::RefitDue(FitEffort effort) const {
  constexpr double kGrowth = 1, kGrowthIfSurprised = 0.2;
  constexpr double kSurprise = 4;  // times the squared errors that the model expected
  if (effort == FitEffort::kEvidence && evidence_rows_ < fitted_rows_) return true;
  if (Outgrown()) return true;
  const int added = data_.rows() - fitted_rows_;
  if (added == 0 || added < kGrowthIfSurprised * fitted_rows_) return false;
  for (int j = 0; j < states(); ++j) {
    const double errors = posterior_.residuals()[j] - fitted_residuals_[j];
    if (errors > kSurprise * added * Square(posterior_.noise()[j])) return true;
  }
  return added >= kGrowth * fitted_rows_;
}

Prediction Model::Predict(ConstMatrixRef x, ConstMatrixRef u) const {
  const Matrix z = Inputs(x, u), weights = posterior_.Mean();
  Prediction prediction{Nominal(z), Matrix(z.rows(), states())};
  const bool has_kernel = basis_ && basis_->has_kernel();
  const Matrix points = has_kernel ? basis_->KernelInputs(z) : Matrix();
  const double kernel_variance = has_kernel ? Square(basis_->hyperparameters().kernel_scale) : 0;
  Scratch scratch;
  EachBlock(*features(), z, [&](int first, const Matrix& phi) {
    AddProductTransposed(1, phi, weights, prediction.mean.Rows(first, phi.rows()));
    const Vector leverages = posterior_.Leverages(phi);
    for (int i = first; i < first + phi.rows(); ++i) {
      double variance =
          leverages[i - first] + features()->MissedVariance(z[i], scratch) / posterior_.ridge();
      if (has_kernel) {
        // From a lengthscale beyond the data, the variance returns to the kernel's prior.
        const double beyond = std::max(0.0, coverage_.Distance(points[i]) - 1);
        variance = std::max(variance, kernel_variance * Square(std::expm1(-Square(beyond))));
      }
      for (int j = 0; j < states(); ++j) {
        prediction.deviation(i, j) = posterior_.noise()[j] * std::sqrt(1 + variance);
        prediction.mean(i, j) = observations_.Confine(j, prediction.mean(i, j));
      }
    }
  });
  return prediction;
}

std::shared_ptr<FeatureDynamics> Model::MakeDynamics(int probes) const {
  auto dynamics =
      std::make_shared<FeatureDynamics>(features(), prior_.nominal, observations_, probes);
  dynamics->SetEnvelope(envelope());
  return dynamics;
}

std::shared_ptr<FeatureDynamics> Model::MeanDynamics() const {
  auto dynamics = MakeDynamics();
  dynamics->SetWeights(posterior_.Mean());
  return dynamics;
}

void RequireModelFits(const Model& model, const Problem& problem) {
  const int states = model.observations().size(), controls = model.controls().size();
  Require(states == problem.observations.size() && controls == problem.controls.size(),
          "the model has {} states and {} controls, but the task has {} and {}", states, controls,
          problem.observations.size(), problem.controls.size());
}

}  // namespace knr
