#include "knr/model/simulation_lemma.h"

#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/random.h"

namespace knr {

SimulationLemmaSides SimulationLemma(const Dynamics& truth, const Dynamics& model, const Cost& cost,
                                     const Policy& policy, const Vector& start,
                                     const SimulationLemmaOptions& options) {
  Require(options.horizon >= 1, "horizon is {}; it must be positive", options.horizon);
  Require(options.samples >= 1, "samples is {}; it must be positive", options.samples);
  Require(options.noise > 0, "noise is {}; it must be positive", options.noise);
  Require(truth.states() == model.states() && truth.controls() == model.controls() &&
              cost.states() <= truth.states() && cost.controls() <= truth.controls(),
          "the truth, the model and the cost differ in their numbers of states or controls");
  RequireFinite("start", start, truth.states());

  Scratch scratch;
  Vector predicted(start.size()), next(start.size());
  double disagreement = 0;
  // The total cost of one run. Both systems meet the same noise, which steadies the difference.
  const auto run = [&](const Dynamics& system, int sample, bool compare) {
    Random random(options.seed, "simulation lemma", sample);
    Vector x = start;
    double total = 0;
    for (int time = 0; time < options.horizon; ++time) {
      const Vector u = policy(x, time);
      RequireFinite("the policy's control", u, system.controls());
      system.Step(x, u, next, scratch);
      if (compare) {
        model.Step(x, u, predicted, scratch);
        disagreement += std::min(1.0, SquaredDistance(next, predicted) / Square(options.noise));
      }
      for (double& entry : next) entry += options.noise * random.Normal();
      const double paid = cost.Running({x, u, next, time}, scratch);
      Require(paid >= 0, "a cost is {}; the lemma needs costs that are not negative", paid);
      total += paid;
      std::swap(x, next);
    }
    return total + cost.Terminal(x, scratch);
  };

  SimulationLemmaSides sides;
  for (int sample = 0; sample < options.samples; ++sample) {
    const double real = run(truth, sample, true);
    sides.left += (real - run(model, sample, false)) / options.samples;
    sides.second_moment += Square(real) / options.samples;
  }
  sides.right = std::sqrt(options.horizon * sides.second_moment * disagreement / options.samples);
  return sides;
}

}  // namespace knr
