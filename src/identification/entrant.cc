#include "entrant.h"

#include <deque>
#include <ranges>

#include "knr/core/repeated.h"
#include "refinement.h"

namespace knr {
namespace {

// The time of a fit is in proportion to its steps and to the square of its weights.
constexpr int kMostFeatures = 100, kMostWeights = 240;
constexpr int kContestSteps = 3200, kFinalSteps = 24'000;

Pairing PairingOf(const Arena& arena, const Structure& structure) {
  return {
      {arena.observations, arena.controls, structure.history}, structure.shift, structure.stride};
}

Transitions Sample(const Arena& arena, const Structure& structure, int steps) {
  constexpr int kRuns = 2 * Validation::kFolds;
  return Pair(arena.recordings, PairingOf(arena, structure), steps, steps / kRuns);
}

Refinement Start(const Arena& arena, const Entrant& entrant, Transitions data) {
  return {PairingOf(arena, entrant.structure).history,
          entrant.dictionary,
          Repeated(arena.nominal, entrant.structure.stride),
          entrant.envelope,
          std::move(data),
          arena.options.model.poll};
}

Validation::Result Judge(const Arena& arena, const Entrant& entrant) {
  const Refinement any = Start(arena, entrant, {});
  return arena.validation.Judge(PairingOf(arena, entrant.structure), entrant.noise,
                                [&](int fold) { return any.Dynamics(entrant.weights[fold]); });
}

}  // namespace

Entrant Enter(const Arena& arena, const Structure& structure, DictionaryKind kind, double to_beat) {
  constexpr int kMostStages = 8, kPatience = 3, kNoiseSteps = 1000, kNoiseIterations = 4;
  constexpr double kHopeless = 1.5;
  const int n = arena.observations.size(), size = std::min(kMostFeatures, kMostWeights / n);
  const int inputs = (structure.history + 1) * (n + arena.controls.size());
  Entrant best{structure, kind};
  if (inputs + n + arena.controls.size() > size) return best;
  const History history = PairingOf(arena, structure).history;
  const Transitions data = Sample(arena, structure, kContestSteps / std::min(n, 2));
  if (data.size() < 10 * inputs) return best;

  const Matrix targets =
      data.Changes(arena.observations, Repeated(arena.nominal, structure.stride).get());
  EnvelopeTracker seen(arena.observations);
  for (int i = 0; i < data.size(); ++i) seen.Add(data.x[i], data.next[i], targets[i]);
  Entrant now{structure, kind,
              MakeDictionary(kind, history, data.Inputs(), std::min(size, data.size() / 2),
                             arena.options.seed),
              seen.Get()};
  std::deque<Refinement> fits;
  for (int fold = 0; fold < Validation::kFolds; ++fold) {
    Transitions rest = arena.validation.Without(fold, data);
    if (rest.size() < data.size() / Validation::kFolds) return best;
    fits.push_back(Start(arena, now, std::move(rest)));
  }

  const Vector& pinned = arena.options.model.sensor_noise;
  const Transitions few = Sample(arena, structure, kNoiseSteps).WithoutStandstills();
  now.assumed = {Vector(n, 1), Vector(n)};
  for (int stage = 0, worse = 0; stage < kMostStages && worse < kPatience; ++stage) {
    now.weights.clear();
    for (Refinement& fit : fits) {
      if (!fit.Fit(now.assumed)) return best;
      now.weights.push_back(fit.weights());
    }
    const Vector& errors = fits[0].errors();
    if (stage == 0) now.noise = {errors, pinned.empty() ? errors : pinned};
    now.noise = EstimateNoise(history, fits[0].Dynamics(fits[0].weights()), few, now.noise,
                              !pinned.empty(), kNoiseIterations);
    now.result = Judge(arena, now);
    worse = now.score() < best.score() - 0.01 ? 0 : worse + 1;
    if (now.score() < best.score()) best = now;
    if (fits[0].ran_free() || (stage > 0 && best.score() > to_beat + kHopeless)) break;
    if (stage == 0) now.assumed.process = errors;
    for (int j = 0; j < n; ++j)
      now.assumed.sensor[j] = now.assumed.process[j] * std::pow(10, stage + 0.5);
  }
  return best;
}

Matrix FinalWeights(const Arena& arena, const Entrant& entrant) {
  Matrix mean(entrant.weights[0].rows(), entrant.weights[0].cols());
  for (const Matrix& weights : entrant.weights) {
    for (const auto& [sum, weight] : std::views::zip(mean.mutable_values(), weights.values()))
      sum += weight / Validation::kFolds;
  }
  Transitions data = Sample(arena, entrant.structure, kFinalSteps / mean.rows());
  if (data.size() < 2 * kContestSteps) return mean;
  Refinement fit = Start(arena, entrant, std::move(data));
  fit.set_weights(mean);
  return fit.Fit(entrant.assumed) ? fit.weights() : mean;
}

Matrix BlendWeights(const std::vector<Matrix>& weights) {
  Matrix blend(weights[0].rows(), 0);
  for (const Matrix& part : weights) {
    Matrix wider(blend.rows(), blend.cols() + part.cols());
    Copy(blend, wider);
    Copy(part, wider.Cols(blend.cols(), part.cols()));
    blend = std::move(wider);
  }
  for (double& weight : blend.mutable_values()) weight /= static_cast<double>(weights.size());
  return blend;
}

Entrant Blend(const Arena& arena, const std::vector<const Entrant*>& members) {
  Entrant blend = *members[0];
  std::vector<FeaturePtr> features;
  features.reserve(members.size());
  for (const Entrant* member : members) features.push_back(member->dictionary.features);
  blend.dictionary = {Concatenate(features), {}};
  for (int fold = 0; fold < Validation::kFolds; ++fold) {
    std::vector<Matrix> weights;
    weights.reserve(members.size());
    for (const Entrant* member : members) weights.push_back(member->weights[fold]);
    blend.weights[fold] = BlendWeights(weights);
  }
  blend.result = Judge(arena, blend);
  return blend;
}

}  // namespace knr
