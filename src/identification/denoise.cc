#include "denoise.h"

#include "refinement.h"

namespace knr {

NoiseLevels Denoise(const Pairing& pairing, const Space& controls, const Vector& pinned,
                    const std::function<void()>& poll, std::vector<Recording>& recordings) {
  constexpr int kMostWeights = 300, kLeastFeatures = 32, kMostFeatures = 96, kNoiseIterations = 4;
  constexpr double kLeastProcessNoise = 0.03;  // of the sensor noise, since no model is exact
  const History& history = pairing.history;
  const int n = history.observations();
  const std::vector<Recording> observed = recordings;
  const Transitions data = Pair(observed, pairing);
  NoiseLevels noise;
  // Features that are fitted to noisy inputs come out too smooth, so they are fitted again.
  for (int round = 0; round < 2; ++round) {
    Model model(history.observation_space(), controls, {},
                {.features = std::clamp(kMostWeights / n, kLeastFeatures, kMostFeatures),
                 .history = history.steps(),
                 .poll = poll,
                 .delay = history.delay()});
    const Transitions estimated = Pair(recordings, pairing);
    model.Fit(estimated.x, estimated.u, estimated.next);
    if (round == 0)
      noise = {model.posterior().noise(), pinned.empty() ? model.posterior().noise() : pinned};

    // The linear features each have a prior of their own, and the Fourier ones share one.
    Dictionary dictionary{model.features(), std::vector<int>(model.features()->size())};
    const int linear =
        1 + history.Inputs().size() + static_cast<int>(history.observation_space().angles.size());
    for (int f = 0; f < std::ssize(dictionary.groups); ++f)
      dictionary.groups[f] = std::min(f, linear);
    Refinement fit(history, dictionary, nullptr, model.envelope(), data, poll);
    fit.set_weights(model.posterior().Mean());
    Matrix weights = fit.weights();
    for (int turn = 0; turn < 2; ++turn) {
      noise = EstimateNoise(history, fit.Dynamics(weights), data, noise, !pinned.empty(),
                            kNoiseIterations);
      if (n * kLeastFeatures <= kMostWeights && fit.Fit(noise)) weights = fit.weights();
    }
    noise = EstimateNoise(history, fit.Dynamics(weights), data, noise, !pinned.empty(),
                          kNoiseIterations);
    for (int j = 0; j < n; ++j)
      noise.process[j] = std::max(noise.process[j], kLeastProcessNoise * noise.sensor[j]);
    FilterPass(history, fit.Dynamics(weights), noise, data).Smooth(recordings, pairing.stride);
  }
  return noise;
}

}  // namespace knr
