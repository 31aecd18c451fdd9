#include "weight_explorer.h"

#include <algorithm>

#include "core/linalg.h"

namespace knr {

Hypothesis WeightExplorer::Choose(const Situation& now) {
  const Model& model = now.world->model();
  if (!dynamics_ || dynamics_->features() != model.features() || ShouldResample(now)) {
    dynamics_ = model.MakeDynamics(traits_.probes);
    hypothesis_.dynamics = now.world->ForPlanning(dynamics_);
    Resample(now);
    revision_ = -1;
  }
  return revision_ == now.world->revision() ? hypothesis_ : Refreshed(now);
}

const Hypothesis& WeightExplorer::Refreshed(const Situation& now) {
  Apply(now.world->model(), *dynamics_);
  dynamics_->SetEnvelope(now.world->model().envelope());
  hypothesis_.cost =
      now.world->MakeCost(traits_.explores, DeriveSeed(now.seed, "outcomes", now.episode));
  revision_ = now.world->revision();
  return hypothesis_;
}

// A draw is replaced when the model's variance is below twice the noise's at every step of the
// plan. By then it has nothing left to explore, and keeping it would waste the rest of the episode.
bool WeightExplorer::ShouldResample(const Situation& now) const {
  constexpr int kChecksAHorizon = 8;
  constexpr double kUnsure = 2;
  const ConstMatrixRef plan = now.planner.controls();
  if (!traits_.renews || now.has_deadline || plan.rows < 2 ||
      now.time % std::max(2, now.planner.options().horizon / kChecksAHorizon) != 0) {
    return false;
  }
  const Model& model = now.world->model();
  const Trajectory rest = Simulate(*hypothesis_.dynamics, *hypothesis_.cost, now.state,
                                   plan.Rows(1, plan.rows - 1), now.time);
  return std::ranges::max(model.posterior().Leverages(FeaturesAlong(model, rest))) < kUnsure;
}

Matrix FeaturesAlong(const Model& model, const Trajectory& path) {
  const int n = model.observations().size(), m = model.controls().size();
  const int memory = model.history().size(), steps = path.controls.rows();
  Matrix z(steps, n + m + memory);
  Copy(path.states.Rows(0, steps).Cols(0, n), z);
  Copy(path.controls.Cols(0, m), z.Cols(n, m));
  Copy(path.states.Rows(0, steps).Cols(n, memory), z.Cols(n + m, memory));
  return (*model.features())(z);
}

Vector Spread(const Model& model, double radius) {
  Vector spread = model.posterior().noise();
  for (double& entry : spread) entry *= radius;
  return spread;
}

Matrix OffsetWeights(const Model& model, const Vector& spread, Matrix offset) {
  ScaleRows(AsColumn(spread), offset);
  model.posterior().OffsetMean(offset);
  return offset;
}

double BetaOf(const Model& model, double radius) {
  return Square(radius * RootMeanSquare(model.posterior().noise()));
}

}  // namespace knr
