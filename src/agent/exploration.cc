// How an agent turns its posterior into the dynamics that it plans on.
#include <cmath>

#include "knr/agent/agent.h"
#include "knr/core/linalg.h"
#include "knr/core/random.h"
#include "knr/planners/trajectory.h"

namespace knr {

void Agent::DrawOffset() {
  const int outputs = problem_.observations.size(), features = model_.features()->size();
  const int probes = hallucinates() ? options_.probes : 0;
  Random random(options_.seed, "exploration", episode_);
  offset_ = Matrix(outputs + probes, features);
  if (options_.exploration == Exploration::kThompson) offset_ = random.Normal(outputs, features);
  // Random signs: for any v, ‖offset·v‖² has the mean ‖v‖², and is exact if v has one entry.
  for (int i = outputs; i < offset_.rows(); ++i) {
    for (double& entry : offset_[i]) entry = (random.Index(2) == 0 ? 1 : -1) / std::sqrt(probes);
  }
  dynamics_ = model_.MakeDynamics(probes);
  dynamics_stale_ = true;
}

Vector Agent::Spread() const {
  Vector spread = model_.posterior().noise();
  if (options_.exploration != Exploration::kOptimistic) return spread;
  const double radius =
      options_.radius == Radius::kValid ? model_.Ball().radius() : options_.practical_radius;
  for (double& entry : spread) entry *= radius;
  return spread;
}

void Agent::UpdateDynamics() {
  const Vector spread = Spread();
  Matrix weights = offset_;
  for (int j = 0; j < std::ssize(spread); ++j) {
    for (double& entry : weights[j]) entry *= spread[j];
  }
  model_.posterior().OffsetMean(weights);
  dynamics_->SetWeights(weights);
  dynamics_->SetRadius(spread);
  dynamics_->SetEnvelope(model_.envelope());
  dynamics_stale_ = false;
}

// LC³'s minimum over plans and over W in the ball, which is ‖offset‖₂ ≤ 1. It alternates planning
// with Frank-Wolfe steps on the offset, from a few starts, since the search is local.
void Agent::ChooseOptimisticOffset(ConstVectorRef observation) {
  constexpr int kStarts = 3, kSteps = 2;
  const Vector spread = Spread();
  Random random(options_.seed, "optimistic starts", episode_);
  Matrix best_offset = offset_, best_plan(planner_->controls());
  double best_cost = std::numeric_limits<double>::infinity();
  for (int start = 0; start < kStarts; ++start) {
    if (start > 0) offset_ = PolarFactor(random.Normal(offset_.rows(), offset_.cols()));
    planner_->Reset(random.Bits());
    for (int step = 0; step <= kSteps; ++step) {
      UpdateDynamics();
      Plan(observation);
      const Trajectory path =
          Simulate(*dynamics_, *problem_.cost, observation, planner_->controls(), time_);
      if (path.cost < best_cost) {
        best_cost = path.cost;
        best_offset = offset_;
        best_plan = path.controls;
      }
      if (step == kSteps) break;

      // ∂cost/∂W = Σₜ costateₜ·φₜᵀ, and the best point of the ball is minus its polar factor.
      const int n = path.states.cols(), m = problem_.controls.size(), steps = path.controls.rows();
      Matrix z(steps, n + m), descent(n, offset_.cols());
      Copy(path.states.Rows(0, steps), z.Cols(0, n));
      Copy(path.controls, z.Cols(n, m));
      AddTransposedProduct(-1, Costates(*dynamics_, *problem_.cost, path, time_),
                           (*model_.features())(z), descent);
      model_.posterior().Whiten(descent);
      for (int j = 0; j < n; ++j) {
        for (double& entry : descent[j]) entry *= spread[j];
      }
      if (!AllFinite(descent.values())) break;
      const Matrix vertex = PolarFactor(descent);
      const VectorRef offset = offset_.mutable_values();
      for (size_t i = 0; i < offset.size(); ++i) {
        offset[i] = std::lerp(offset[i], vertex.values()[i], 2.0 / (step + 2));
      }
    }
  }
  offset_ = std::move(best_offset);
  planner_->SetControls(best_plan);
  dynamics_stale_ = true;
}

}  // namespace knr
