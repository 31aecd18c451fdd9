#include "knr/identification/identify.h"

#include <ranges>

#include "clues.h"
#include "contest.h"
#include "core/linalg.h"
#include "core/require.h"
#include "model/coverage.h"
#include "smoother.h"

namespace knr {
namespace {

void Check(Recordings recordings, const Space& observations, const Space& controls) {
  Require(!recordings.empty(), "there is no recording");
  for (const auto& [states, inputs] : recordings) {
    Require(states.rows() == inputs.rows(), "a recording has {} rows of states and {} of controls",
            states.rows(), inputs.rows());
    Require(states.cols() == observations.size() && inputs.cols() == controls.size(),
            "a recording has {} states and {} controls, not {} and {}", states.cols(),
            inputs.cols(), observations.size(), controls.size());
    for (const Matrix* part : {&states, &inputs}) {
      for (const double value : part->values())
        Require(!(std::abs(value) >= 1e30), "a recording holds the value {}", value);
    }
  }
}

class Identification {
 public:
  Identification(std::vector<Recording> recordings, Space observations, Space controls, Prior prior,
                 IdentifyOptions options)
      : recordings_(std::move(recordings)),
        observations_(std::move(observations)),
        controls_(std::move(controls)),
        prior_(std::move(prior)),
        options_(std::move(options)) {
    ModelOptions& model = options_.model;
    Require(model.delay <= 0, "model.delay is for agents; give a log a negative control shift");
    model.sensor_noise = model.SensorNoise(observations_.size());
    // Features of the user's, and pinned lengthscales, are for a given number of inputs.
    const bool any_inputs = !prior_.features && model.lengthscales.empty();
    freedom_ = {.history = model.history == ModelOptions::kFind && any_inputs,
                .shift = !options_.control_shift,
                .stride = model.repeat == ModelOptions::kFind && !prior_.features};
  }

  Model Run() {
    const ModelOptions settled = options_.model.Settled();
    const Structure given{settled.history, options_.control_shift.value_or(0), settled.repeat};
    Model model = Fitted(given);
    Structure found = FindStructure(recordings_, model, given, freedom_, settled.poll);
    if (!settled.sensor_noise.empty()) found.noisy = std::ranges::max(settled.sensor_noise) > 0;
    if (!found.SameSteps(given)) model = Fitted(found);

    const Validation validation(recordings_, observations_);
    Findings findings{.control_shift = found.shift, .outliers = 0, .reason = found.reason};
    const Pairing pairing = Pairing::Of(model);
    // If the observation is the whole state, the errors of single steps are the right ones to fit.
    // A large model can hide a missing state by learning the log by heart, which the search's
    // held-out errors show up.
    if (found.history == 0 && found.shift >= 0 && !found.noisy && !found.crude &&
        SeesWholeState(recordings_, model)) {
      findings.free_run_errors =
          validation.Judge(pairing, model.noise(), [&](int) { return model.MeanDynamics(); })
              .errors;
      return Finished(std::move(model), std::move(findings));
    }

    findings.noise = Noise(model, {});
    const Validation::Result plain = HeldOut(model, validation, findings.noise);
    findings.free_run_errors = plain.errors;
    if (settled.map != "default" || prior_.features || !settled.lengthscales.empty())
      return Finished(std::move(model), std::move(findings));
    const Arena arena{recordings_, validation,     WithLimits(recordings_, observations_),
                      controls_,   prior_.nominal, options_};
    const std::optional<Winner> winner = HoldContest(arena, found, freedom_, plain.score);
    if (!winner) return Finished(std::move(model), std::move(findings));

    const Entrant& best = winner->entrant;
    observations_ = arena.observations;
    prior_.features = best.dictionary.features;
    Model refined = Fitted(best.structure);
    // The model scales the features that it is given, each by a factor.
    refined.SetWeights(Rescaled(winner->weights, *prior_.features, refined));
    findings.control_shift = best.structure.shift;
    findings.noise = Noise(refined, best.noise);
    findings.free_run_errors = best.result.errors;
    findings.features = "compact";
    findings.features_reason = std::format(
        "Compact features, refined on free runs, had {:.2g} times the error of Fourier features in "
        "runs on held-out rows.",
        std::exp(best.result.score - plain.score));
    if (!best.structure.SameSteps(found))
      findings.reason =
          "Of the structures that were tried, this one did best in free runs on held-out rows.";
    return Finished(std::move(refined), std::move(findings));
  }

 private:
  // A model of single steps. The wild values that it finds are struck from the recordings.
  Model Fitted(const Structure& structure) {
    ModelOptions options = options_.model;
    options.history = structure.history;
    options.repeat = structure.stride;
    Model model(observations_, controls_, prior_, options, options_.seed);
    model.SetFindings({.control_shift = structure.shift});
    const Transitions data = Pair(recordings_, Pairing::Of(model));
    Require(data.size() > 0, "the recordings hold no usable transition");
    model.Fit(data.x, data.u, data.next);
    if (model.outliers() > 0) Strike(model, data);
    outliers_ += model.outliers();
    return model;
  }

  // The model has kept the other steps, in order. The first step that a wild value spoils ends in
  // it.
  void Strike(const Model& model, const Transitions& data) {
    const ConstMatrixRef kept = model.inputs();
    const Matrix z = data.Inputs();
    bool follows_spoiled = false;
    for (int i = 0, k = 0; i < z.rows(); ++i) {
      const bool is_kept = k < kept.rows && std::ranges::equal(z[i], kept[k]);
      const auto [recording, row] = data.origins[i];
      if (!is_kept && (!follows_spoiled || data.Starts(i)))
        Fill(recordings_[recording].states[row + model.repeat()], std::nan(""));
      follows_spoiled = !is_kept;
      k += is_kept ? 1 : 0;
    }
  }

  NoiseLevels Noise(const Model& model, NoiseLevels guess) const {
    constexpr int kSteps = 3000, kRun = 500, kIterations = 15;
    constexpr double kNegligible = 0.1;  // of the process noise
    if (!Filter::Suits(model.history())) return model.noise();
    const Vector& pinned = options_.model.sensor_noise;
    if (guess.process.empty())
      guess = {model.posterior().noise(), pinned.empty() ? model.posterior().noise() : pinned};
    NoiseLevels noise =
        EstimateNoise(model.history(), model.MeanDynamics(),
                      Pair(recordings_, Pairing::Of(model), kSteps, kRun).WithoutStandstills(),
                      guess, !pinned.empty(), kIterations);
    for (const auto& [sensor, process] : std::views::zip(noise.sensor, noise.process)) {
      if (pinned.empty() && sensor < kNegligible * process) sensor = 0;
    }
    return noise;
  }

  // Free runs on each fold, with the model's features fitted to the others.
  Validation::Result HeldOut(const Model& model, const Validation& validation,
                             const NoiseLevels& noise) const {
    constexpr int kSteps = 8000;
    const Transitions data = Pair(recordings_, Pairing::Of(model), kSteps);
    std::vector<Matrix> weights = WeightsWithout(model, data, validation.FoldsOf(data));
    weights.resize(Validation::kFolds, model.posterior().Mean());
    return validation.Judge(Pairing::Of(model), noise, [&](int fold) {
      const auto dynamics = model.MakeDynamics();
      dynamics->SetWeights(weights[fold]);
      return dynamics;
    });
  }

  static Matrix Rescaled(Matrix weights, const FeatureMap& given, const Model& model) {
    constexpr int kRows = 256;
    const Matrix z = SelectRows(model.inputs(), EvenlySpaced(model.inputs().rows, kRows));
    const Vector before = ColumnSizes(given(z)), after = ColumnSizes((*model.features())(z));
    for (int j = 0; j < weights.rows(); ++j) {
      for (int f = 0; f < weights.cols(); ++f)
        weights(j, f) *= after[f] > 0 ? before[f] / after[f] : 0;
    }
    return weights;
  }

  Model Finished(Model model, Findings findings) const {
    findings.outliers = outliers_ - model.outliers();
    model.SetFindings(std::move(findings));
    return model;
  }

  std::vector<Recording> recordings_;
  Space observations_, controls_;
  Prior prior_;
  IdentifyOptions options_;
  Freedom freedom_;
  std::int64_t outliers_ = 0;
};

}  // namespace

Model Identify(std::vector<Recording> recordings, const Space& observations, const Space& controls,
               const Prior& prior, const IdentifyOptions& options) {
  Check(recordings, observations, controls);
  return Identification(std::move(recordings), observations, controls, prior, options).Run();
}

}  // namespace knr
