// The two forms of LC³'s optimism: plans on the most favourable model in a ball about W̄.
#include <cmath>
#include <ranges>
#include <tuple>

#include "core/linalg.h"
#include "weight_explorer.h"

namespace knr {
namespace {

class Optimist : public WeightExplorer {
 public:
  double Beta(const Model& model) const final { return BetaOf(model, RadiusFor(model)); }

 protected:
  Optimist(const AgentOptions& options, const Traits& traits)
      : WeightExplorer(traits), radius_(options.radius), practical_(options.practical_radius) {}

  // In deviations of the noise.
  double RadiusFor(const Model& model) const {
    return radius_ == Radius::kValid ? model.Ball().radius() : practical_;
  }

 private:
  Radius radius_;
  double practical_;
};

// The planner picks the model's error at each step, through one more control for each state.
class Hallucinated final : public Optimist {
 public:
  explicit Hallucinated(const AgentOptions& options)
      : Optimist(options, {.probes = options.probes}), probes_(options.probes) {}

  int ExtraControls(const Problem& problem) const override { return problem.observations.size(); }

 private:
  // Random signs: for any v, ‖signs·v‖² has the mean ‖v‖², and is exact if v has one entry.
  void Resample(const Situation& now) override {
    const Posterior& posterior = now.world->model().posterior();
    Random random = now.Stream("exploration");
    offset_ = Matrix(posterior.outputs() + probes_, posterior.features());
    for (int i = posterior.outputs(); i < offset_.rows(); ++i) {
      for (double& sign : offset_[i]) sign = (random.Index(2) == 0 ? 1 : -1) / std::sqrt(probes_);
    }
  }
  void Apply(const Model& model, FeatureDynamics& dynamics) const override {
    const Vector spread = Spread(model, RadiusFor(model));
    dynamics.SetWeights(OffsetWeights(model, spread, offset_));
    dynamics.SetRadius(spread);
  }

  int probes_;
  Matrix offset_;  // zeros for the outputs, then the signs
};

// One W for the whole plan: W̄ + spread·offset·L⁻¹, where the ball is ‖offset‖₂ ≤ 1.
class OneWeight final : public Optimist {
 public:
  explicit OneWeight(const AgentOptions& options)
      : Optimist(options, {.renews = MayRenew(options)}) {}

 private:
  // The minimum over plans and over W alternates Frank-Wolfe steps on the offset with planning. The
  // search is local, so it starts from several plans: the best for the mean, and the best for
  // posterior draws, which lead to where the data is thin.
  void Resample(const Situation& now) override {
    constexpr int kStarts = 4, kSteps = 2;
    const Posterior& posterior = now.world->model().posterior();
    Hypothesis planned;
    const auto replan = [&] {
      planned = Refreshed(now);
      now.Plan(planned);
      return Simulate(*planned.dynamics, *planned.cost, now.state, now.planner.controls(),
                      now.time);
    };
    Random random = now.Stream("optimistic starts");
    Matrix best_offset = offset_ = Matrix(posterior.outputs(), posterior.features());
    Trajectory best{{}, Matrix(now.planner.controls()), std::numeric_limits<double>::infinity()};
    for (int start = 0; start < kStarts; ++start) {
      if (start > 0) offset_ = random.Normal(offset_.rows(), offset_.cols());
      now.planner.Reset(random.Bits());
      Trajectory path = replan();
      for (int step = 0; step < kSteps; ++step) {
        StepOffset(now, planned, path,
                   2.0 / (step + 2));  // the first goes all the way into the ball
        path = replan();
        if (path.cost < best.cost) std::tie(best, best_offset) = std::tie(path, offset_);
      }
    }
    offset_ = std::move(best_offset);
    now.planner.SetControls(best.controls);
  }

  // ∂cost/∂W = Σₜ costateₜ·φₜᵀ along the path. The point of the ball that is best to first order is
  // minus the polar factor of that, in the offset's coordinates.
  void StepOffset(const Situation& now, const Hypothesis& planned, const Trajectory& path,
                  double length) {
    const Model& model = now.world->model();
    Matrix descent(offset_.rows(), offset_.cols());
    AddTransposedProduct(
        -1, Costates(*planned.dynamics, *planned.cost, path, now.time).Cols(0, offset_.rows()),
        FeaturesAlong(model, path), descent);
    model.posterior().Whiten(descent);
    ScaleRows(AsColumn(Spread(model, RadiusFor(model))), descent);
    if (!AllFinite(descent.values())) Fill(descent, 0);
    const Matrix vertex = PolarFactor(descent);
    for (const auto& [entry, end] : std::views::zip(offset_.mutable_values(), vertex.values())) {
      entry = std::lerp(entry, end, length);
    }
  }

  void Apply(const Model& model, FeatureDynamics& dynamics) const override {
    dynamics.SetWeights(OffsetWeights(model, Spread(model, RadiusFor(model)), offset_));
  }

  Matrix offset_;
};

}  // namespace

std::unique_ptr<Explorer> MakeOptimism(const AgentOptions& options) {
  if (options.optimism == Optimism::kFixed) return std::make_unique<OneWeight>(options);
  return std::make_unique<Hallucinated>(options);
}

}  // namespace knr
