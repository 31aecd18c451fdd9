// How an agent turns its posterior into the dynamics that it plans on.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "knr/agent/agent.h"
#include "knr/agent/lookahead.h"
#include "knr/core/linalg.h"
#include "knr/core/random.h"
#include "knr/planners/trajectory.h"

namespace knr {

// φ at each step of a path, whose states are (x, memory, ...).
Matrix Agent::FeaturesAlong(const Trajectory& path) const {
  const int n = problem_.observations.size(), m = problem_.controls.size();
  const int memory = model_.history().size(), steps = path.controls.rows();
  Matrix z(steps, n + m + memory);
  Copy(path.states.Rows(0, steps).Cols(0, n), z);
  Copy(path.controls.Cols(0, m), z.Cols(n, m));
  Copy(path.states.Rows(0, steps).Cols(n, memory), z.Cols(n + m, memory));
  return (*model_.features())(z);
}

// Once a plan goes nowhere that the model is unsure of, its W has nothing left to test. Keeping it
// would waste the rest of the episode, and a new one breaks off no exploration.
bool Agent::OffsetIsSpent(ConstVectorRef state) const {
  constexpr int kChecksAHorizon = 8;
  constexpr double kUnsure = 2;  // the model's variance over the noise's
  const bool holds_one_w = options_.exploration != Exploration::kMean && !hallucinates();
  const ConstMatrixRef plan = planner_->controls();
  if (!holds_one_w || !options_.renew || options_.update == Update::kEpisode || plan.rows < 2 ||
      time_ % std::max(2, options_.planner.horizon / kChecksAHorizon) != 0) {
    return false;
  }
  const Trajectory rest =
      Simulate(*planned_dynamics_, *planned_cost_, state, plan.Rows(1, plan.rows - 1), time_);
  const Vector leverages = model_.posterior().Leverages(FeaturesAlong(rest));
  return *std::max_element(leverages.begin(), leverages.end()) < kUnsure;
}

void Agent::DrawOffset() {
  const int outputs = problem_.observations.size(), features = model_.features()->size();
  const int probes = hallucinates() ? options_.probes : 0;
  Random random(DeriveSeed(options_.seed, "exploration", episode_), "", time_);
  offset_ = Matrix(outputs + probes, features);
  if (options_.exploration == Exploration::kThompson) offset_ = random.Normal(outputs, features);
  // Random signs: for any v, ‖offset·v‖² has the mean ‖v‖², and is exact if v has one entry.
  for (int i = outputs; i < offset_.rows(); ++i) {
    for (double& entry : offset_[i]) entry = (random.Index(2) == 0 ? 1 : -1) / std::sqrt(probes);
  }
  dynamics_ = model_.MakeDynamics(probes);
  planned_dynamics_ = model_.history().Close(dynamics_, problem_.max_change);
  stale_ = true;
}

Vector Agent::Spread() const {
  Vector spread = model_.posterior().noise();
  if (options_.exploration != Exploration::kOptimistic) return spread;
  const double radius =
      options_.radius == Radius::kValid ? model_.Ball().radius() : options_.practical_radius;
  for (double& entry : spread) entry *= radius;
  return spread;
}

CostPtr Agent::MakeCost(Exploration exploration, std::uint64_t seed) const {
  const CostPtr given = Repeated(problem_.cost, model_.repeat(), problem_.observations.angles);
  return WithTerminalValue(outcomes_.MakeCost(given, exploration, seed, !value()), value());
}

void Agent::UpdateDynamics() {
  const Vector spread = Spread();
  Matrix weights = offset_;
  ScaleRows(AsColumn(spread), weights);
  model_.posterior().OffsetMean(weights);
  dynamics_->SetWeights(weights);
  dynamics_->SetRadius(spread);
  dynamics_->SetEnvelope(model_.envelope());
  planned_cost_ = MakeCost(options_.exploration, DeriveSeed(options_.seed, "outcomes", episode_));
  stale_ = false;
}

// ∂cost/∂W = Σₜ costateₜ·φₜᵀ along the path. The point of the ball that is best to first order is
// minus the polar factor of that, in the offset's coordinates.
void Agent::StepOffset(const Trajectory& path, double length) {
  const int n = offset_.rows();
  Matrix descent(n, offset_.cols());
  AddTransposedProduct(-1, Costates(*planned_dynamics_, *planned_cost_, path, time_).Cols(0, n),
                       FeaturesAlong(path), descent);
  model_.posterior().Whiten(descent);
  ScaleRows(AsColumn(Spread()), descent);
  if (!AllFinite(descent.values())) Fill(descent, 0);
  const Matrix vertex = PolarFactor(descent);
  const VectorRef offset = offset_.mutable_values();
  for (size_t i = 0; i < offset.size(); ++i)
    offset[i] = std::lerp(offset[i], vertex.values()[i], length);
  UpdateDynamics();
}

// LC³'s minimum over plans and over W in the ball, which is ‖offset‖₂ ≤ 1. It alternates
// Frank-Wolfe steps on the offset with planning. The search is local, so it starts from several
// plans: the best for the mean, and the best for posterior draws, which lead to where the data is
// thin.
void Agent::ChooseOptimisticOffset(ConstVectorRef state) {
  constexpr int kStarts = 4, kSteps = 2;
  const auto replan = [&] {
    Plan(state);
    return Simulate(*planned_dynamics_, *planned_cost_, state, planner_->controls(), time_);
  };
  Random random(DeriveSeed(options_.seed, "optimistic starts", episode_), "", time_);
  Matrix best_offset = offset_;
  Trajectory best{{}, Matrix(planner_->controls()), std::numeric_limits<double>::infinity()};
  for (int start = 0; start < kStarts; ++start) {
    if (start > 0) offset_ = random.Normal(offset_.rows(), offset_.cols());
    UpdateDynamics();
    planner_->Reset(random.Bits());
    Trajectory path = replan();
    for (int step = 0; step < kSteps; ++step) {
      StepOffset(path, 2.0 / (step + 2));  // the first step is a whole one, into the ball
      path = replan();
      if (path.cost < best.cost) std::tie(best, best_offset) = std::tie(path, offset_);
    }
  }
  offset_ = std::move(best_offset);
  planner_->SetControls(best.controls);
  stale_ = true;
}

}  // namespace knr
