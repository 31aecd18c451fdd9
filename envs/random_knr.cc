#include "knr/core/adaptor.h"
#include "knr/core/limits.h"
#include "knr/envs/tasks.h"
#include "knr/features/maps.h"
#include "knr/model/feature_dynamics.h"

namespace knr {

void RandomKnrOptions::List(Fields& fields) {
  fields.Add("states", states, 1, kMaxDimensions, "The number of states.");
  fields.Add("controls", controls, 1, kMaxDimensions, "The number of controls.");
  fields.Add("features", features, 1, kMaxFeatures, "The number of Fourier features.");
}

Task RandomKnr(const RandomKnrOptions& options, std::uint64_t seed) {
  constexpr double kNoise = 0.05, kWeightDeviation = 0.3;
  const int n = Validated("task", options).states, m = options.controls;
  Vector lengthscales(n, 4);
  lengthscales.resize(n + m, 0.15);
  const auto halve = [n](const auto* x, const auto*, auto* next) {
    for (int i = 0; i < n; ++i) next[i] = 0.5 * x[i];
  };
  const Prior prior{
      .features = FourierFeatures(Kernel::kGaussian, lengthscales, options.features,
                                  DeriveSeed(seed, "true features")),
      .nominal = MakeDynamics(n, m, halve),
      .noise = kNoise,
      .weight_deviation = kWeightDeviation,
      // A Gaussian matrix passes this with probability below exp(−5²/2), which is 4e-6.
      .weight_bound = kWeightDeviation * (std::sqrt(n) + std::sqrt(options.features) + 5)};
  const auto truth =
      std::make_shared<FeatureDynamics>(prior.features, prior.nominal, Space::Unbounded(n));
  truth->SetWeights(Random(seed, "true weights").Normal(n, options.features, kWeightDeviation));

  const auto cost = [n, m](const auto*, const auto* u, const auto* next) {
    auto distance = Square(next[0] - 3.0), effort = Square(u[0]);
    for (int i = 1; i < n; ++i) distance += Square(next[i]);
    for (int j = 1; j < m; ++j) effort += Square(u[j]);
    return Min(distance * (1.0 / 25), 1.0) + 0.05 * effort;
  };
  return {.problem = {.observations = Space::Unbounded(n),
                      .controls = {Vector(m, -1), Vector(m, 1)},
                      .cost = MakeCost(n, m, cost),
                      .steps = 20,
                      .horizon = 8,
                      .prior = prior},
          .dynamics = truth,
          .start = [n](Random&) { return Vector(n); },
          .noise = kNoise};
}

}  // namespace knr
