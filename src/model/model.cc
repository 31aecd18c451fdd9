#include "knr/model/model.h"

#include <algorithm>
#include <format>

#include "core/linalg.h"
#include "core/require.h"
#include "core/text.h"
#include "knr/core/repeated.h"
#include "regression.h"

namespace knr {
namespace {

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

// The prior as it applies: naming a built-in map sets aside the given one and what came with it.
Prior Checked(Prior prior, const ModelOptions& options, const Space& observations,
              const Space& controls, const History& history) {
  const std::vector<std::string> maps = ModelOptions::Maps();
  if (std::find(maps.begin(), maps.end(), options.map) == maps.end()) {
    FailUnknown("model.map", options.map, maps);
  }
  if (options.map != "default") prior = {.nominal = prior.nominal};
  const int states = observations.size(), inputs = states + controls.size() + history.size();
  if (prior.features) {
    Require(prior.features->inputs() == inputs,
            "the features have {} inputs, but there are {} states, {} controls and {} of memory",
            prior.features->inputs(), states, controls.size(), history.size());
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
  Require(prior.noise > 0 || (prior.scales.empty() && !prior.blocks),
          "a prior's scales and blocks need its noise and weight_deviation");
  Require(options.repeat == 1 || prior.noise == 0,
          "model.repeat is {}, but the given features and prior are those of one step",
          options.repeat);
  prior.nominal = Repeated(prior.nominal, options.repeat);
  return prior;
}

}  // namespace

Model::Model(Space observations, Space controls, Prior prior, const ModelOptions& options,
             std::uint64_t seed)
    : observations_(std::move(observations)),
      controls_(std::move(controls)),
      options_(Validated("model", options).Settled()),
      history_(observations_, controls_, options_.history, options_.delay),
      prior_(Checked(std::move(prior), options_, observations_, controls_, history_)),
      regression_(Regression(history_.Inputs(), states(), prior_, options_, seed)),
      envelope_(observations_) {}

Model::Model(const Model& other) = default;
Model::Model(Model&& other) noexcept = default;
Model& Model::operator=(const Model& other) = default;
Model& Model::operator=(Model&& other) noexcept = default;
Model::~Model() = default;

const FeaturePtr& Model::features() const { return regression_->features(); }
const Posterior& Model::posterior() const { return regression_->posterior(); }
bool Model::fixed() const { return regression_->fixed(); }
bool Model::trained() const { return regression_->trained(); }
int Model::evidence_rows() const { return regression_->evidence_rows(); }
ConstMatrixRef Model::inputs() const { return regression_->rows().z; }
bool Model::RefitDue() const { return regression_->RefitDue(FitEffort::kEvidence); }
void Model::KeepScale() { regression_->KeepScale(); }

// Rows that come all at once are logs, whose fit should be quick. So Fit tries no network.
void Model::Refit(bool may_turn_to_network) {
  constexpr double kClearlyBetter = 0.9;
  RefitWith({});
  if (may_turn_to_network && regression_->LooksRough()) TryNetwork(kClearlyBetter);
}

void Model::TryNetwork(double bar) { regression_->TryNetwork(bar); }

void Model::KeepLast(int count) { regression_->KeepLast(count); }

void Model::SetWeights(ConstMatrixRef weights) { regression_->SetWeights(weights); }

std::vector<Choice> Model::Choices() const {
  std::vector<Choice> choices = regression_->Choices();
  if (!findings_.features.empty())
    choices[0] = {"features", Value(findings_.features), findings_.features_reason, "model.map"};
  if (findings_.reason.empty()) return choices;
  const std::string& reason = findings_.reason;
  choices.push_back({"history", Value(history_.steps()), reason, "model.history"});
  choices.push_back({"delay", Value(history_.delay()), reason, "model.delay"});
  choices.push_back({"stride", Value(repeat()), reason, "model.repeat"});
  choices.push_back({"sensor_noise", noise().sensor, reason, "model.sensor_noise"});
  return choices;
}

NoiseLevels Model::noise() const {
  return findings_.noise.sensor.empty() ? NoiseLevels{posterior().noise(), Vector(states())}
                                        : findings_.noise;
}

double Model::weight_bound() const {
  return options_.weight_bound > 0 ? options_.weight_bound : prior_.weight_bound;
}

Matrix Model::Inputs(ConstMatrixRef x, ConstMatrixRef u) const {
  RequireRows("x", x, x.rows, states());
  RequireRows("u", u, x.rows, controls_.size() + history_.size());
  Matrix z(x.rows, x.cols + u.cols);
  Copy(x, z.Cols(0, x.cols));
  Copy(u, z.Cols(x.cols, u.cols));
  return z;
}

Matrix Model::Nominal(ConstMatrixRef z) const {
  Matrix base(z.Cols(0, states()));
  if (!prior_.nominal) return base;
  prior_.nominal->StepRows(z.Cols(0, states()), z.Cols(states(), controls_.size()), base);
  RequireRows("the nominal model's next state", base, z.rows, states());
  return base;
}

void Model::Add(ConstVectorRef x, ConstVectorRef u, ConstVectorRef next) {
  AddRows(AsRow(x), AsRow(u), AsRow(next));
}

void Model::AddRows(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next) {
  Take(x, u, next, false);
}

void Model::Fit(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next) { Take(x, u, next, true); }

void Model::Take(ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next, bool refit) {
  const Matrix z = Inputs(x, u);
  RequireRows("next", next, x.rows, states());
  Matrix targets = Nominal(z);
  for (int i = 0; i < z.rows(); ++i) {
    for (int j = 0; j < states(); ++j) targets(i, j) = next(i, j) - targets(i, j);
    for (const int j : observations_.angles) targets(i, j) = WrapAngle(targets(i, j));
  }
  Vector weights(z.rows(), 1);
  if (regression_->fitted()) Uncensor(z, next, targets, weights);
  const TrainingRows rows{z, targets, AsColumn(weights)};
  const std::int64_t outliers = outliers_;
  refit ? RefitWith(rows) : regression_->Add(rows);
  // A fit that left rows out has made the envelope anew.
  for (int i = 0; outliers == outliers_ && i < z.rows(); ++i)
    envelope_.Add(x[i], next[i], targets[i]);
}

// A state that ends on its bound was cut short there, as it is in rollouts. So a prediction past
// the bound is right, and becomes the target. The cut also puts a kink into the other states, which
// smooth features could fit only by spoiling the rest, so the row counts as that much noisier.
void Model::Uncensor(ConstMatrixRef z, ConstMatrixRef next, MatrixRef targets,
                     VectorRef weights) const {
  // Of the range of the target. More would keep the model from learning there.
  constexpr double kMostKink = 0.03;
  const Space& bounds = envelope_.reachable();
  Matrix mean, phi(1, features()->size());
  Scratch scratch;
  for (int i = 0; i < z.rows; ++i) {
    for (int j = 0; j < states(); ++j) {
      const bool low = next(i, j) == bounds.lower[j], high = next(i, j) == bounds.upper[j];
      if (low == high || observations_.IsAngle(j)) continue;
      if (mean.rows() == 0) mean = posterior().Mean();
      features()->Evaluate(z.Rows(i, 1), phi, scratch);
      const double predicted = Dot(mean[j], phi[0]);
      const double cut = (high ? 1 : -1) * (predicted - targets(i, j));
      if (!(cut > 0)) continue;
      targets(i, j) = predicted;
      const double noise = posterior().noise()[j],
                   kink = std::min(cut, kMostKink * envelope_.Width(j));
      weights[i] = std::min(weights[i], noise / std::hypot(noise, kink));
    }
  }
}

Prediction Model::Predict(ConstMatrixRef x, ConstMatrixRef u) const {
  const Matrix z = Inputs(x, u), base = Nominal(z);
  Prediction prediction = regression_->Predict(z);
  for (int i = 0; i < z.rows(); ++i) {
    for (int j = 0; j < states(); ++j) {
      prediction.mean(i, j) = envelope_.reachable().Confine(j, base(i, j) + prediction.mean(i, j));
    }
  }
  return prediction;
}

Envelope Model::envelope() const {
  if (fixed()) return {envelope_.reachable()};
  // A network's units extrapolate without bound, and plans would go where they promise most.
  return regression_->trained() ? envelope_.Tight() : envelope_.Get();
}

std::shared_ptr<FeatureDynamics> Model::MakeDynamics(int probes) const {
  auto dynamics =
      std::make_shared<FeatureDynamics>(features(), prior_.nominal, observations_, probes);
  dynamics->SetEnvelope(envelope());
  return dynamics;
}

std::shared_ptr<FeatureDynamics> Model::MeanDynamics() const {
  auto dynamics = MakeDynamics();
  dynamics->SetWeights(posterior().Mean());
  return dynamics;
}

double Model::GrowthRate() const {
  const DynamicsPtr dynamics = history_.Close(MeanDynamics());
  const int n = dynamics->states();
  Scratch scratch;
  Scratch::Frame frame(scratch);
  Matrix jacobian(n, n + dynamics->controls());
  dynamics->Linearize(Join(envelope_.mean(), history_.Empty(), frame), controls_.Rest(), jacobian,
                      scratch);
  // Power iteration. Its second half measures the largest eigenvalue, whatever the units.
  constexpr int kSteps = 200;
  Matrix error = Random(0).Normal(1, n);
  double rate = 0;
  for (int step = 0; step < 2 * kSteps; ++step) {
    Matrix next(1, n);
    AddProductTransposed(1, error, jacobian.Cols(0, n), next);
    const double length = std::sqrt(Dot(next[0], next[0]));
    if (!(length > 0 && std::isfinite(length))) return 0;
    if (step >= kSteps) rate += std::log(length) / kSteps;
    for (int i = 0; i < n; ++i) error(0, i) = next(0, i) / length;
  }
  return rate;
}

void RequireModelFits(const Model& model, const Problem& problem) {
  const int states = model.observations().size(), controls = model.controls().size();
  Require(states == problem.observations.size() && controls == problem.controls.size(),
          "the model has {} states and {} controls, but the task has {} and {}", states, controls,
          problem.observations.size(), problem.controls.size());
  const ConstMatrixRef z = model.inputs();
  const auto check = [&](std::string_view kind, const Space& own, const Space& wanted, int first) {
    Require(own.names == wanted.names || !std::ranges::is_permutation(own.names, wanted.names),
            "the model's {}s are {}, but the task has them in the order {}", kind,
            Joined(own.names, ","), Joined(wanted.names, ","));
    for (int j = 0; j < wanted.size(); ++j) {
      // Bounds that it was made under may have been passed, and then tell nothing.
      if (wanted.IsAngle(j) || (own.lower[j] == wanted.lower[j] && own.upper[j] == wanted.upper[j]))
        continue;
      const double margin = (wanted.upper[j] - wanted.lower[j]) / 2;
      int outside = 0;
      for (int i = 0; i < z.rows; ++i) {
        if (z(i, first + j) < wanted.lower[j] - margin ||
            z(i, first + j) > wanted.upper[j] + margin)
          ++outside;
      }
      Require(margin == 0 || 2 * outside <= z.rows,
              "most of the model's data has {} {} far outside the task's range of {} to {}; are "
              "the columns in another order, or in other units?",
              kind, own.names.empty() ? std::to_string(j) : own.names[j], wanted.lower[j],
              wanted.upper[j]);
    }
  };
  check("state", model.observations(), problem.observations, 0);
  check("control", model.controls(), problem.controls, states);
}

}  // namespace knr
