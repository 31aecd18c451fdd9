#pragma once

#include "knr/agent/explorer.h"
#include "knr/planners/trajectory.h"

namespace knr {

// An explorer that plans on the model's own features, with weights of its choosing. It makes a
// random draw, and holds it while the posterior takes in each step.
class WeightExplorer : public Explorer {
 public:
  void Reset(const WorldModelPtr& /*world*/, int /*episode*/) final { dynamics_ = nullptr; }
  Hypothesis Choose(const Situation& now) final;

 protected:
  struct Traits {
    bool explores = true;  // see WorldModel::MakeCost
    bool renews = false;   // whether a draw is replaced inside an episode
    int probes = 0;        // see FeatureDynamics
  };
  explicit WeightExplorer(const Traits& traits) : traits_(traits) {}
  // Whether the options let a draw be replaced inside an episode.
  static bool MayRenew(const AgentOptions& options) {
    return options.renew && options.update == Update::kStep;
  }

  // Makes a new draw.
  virtual void Resample(const Situation& /*now*/) {}
  // Gives the dynamics the weights that the draw stands for under the model's posterior.
  virtual void Apply(const Model& model, FeatureDynamics& dynamics) const = 0;

  // The hypothesis for the draw as it is now.
  const Hypothesis& Refreshed(const Situation& now);

 private:
  bool ShouldResample(const Situation& now) const;

  Traits traits_;
  std::shared_ptr<FeatureDynamics> dynamics_;
  Hypothesis hypothesis_;
  std::int64_t revision_ = -1;  // of the world model that the hypothesis is for
};

// φ at each step of a path, whose states are (x, memory, ...).
Matrix FeaturesAlong(const Model& model, const Trajectory& path);

// σ for each output, times `radius`.
Vector Spread(const Model& model, double radius);
// W̄ + spread·offset·L⁻¹. Rows of the offset past the outputs become just offset·L⁻¹.
Matrix OffsetWeights(const Model& model, const Vector& spread, Matrix offset);
// The β of a ball with this radius, in deviations of the noise.
double BetaOf(const Model& model, double radius);

std::unique_ptr<Explorer> MakeOptimism(const AgentOptions& options);

}  // namespace knr
