// The explorers that need no search: the mean, random controls, Thompson sampling and a user's
// rule.
#include "core/linalg.h"
#include "core/require.h"
#include "weight_explorer.h"

namespace knr {
namespace {

class Greedy : public WeightExplorer {
 public:
  Greedy() : WeightExplorer({.explores = false}) {}
  double Beta(const Model& /*model*/) const override { return 0; }

 private:
  void Apply(const Model& model, FeatureDynamics& dynamics) const override {
    dynamics.SetWeights(model.posterior().Mean());
  }
};

class RandomControls final : public Greedy {
 public:
  std::optional<Vector> Interject(const Situation& now) override { return now.RandomControl(); }
};

// Plans on W̄ + σZL⁻¹. Z is the draw.
class Thompson final : public WeightExplorer {
 public:
  explicit Thompson(const AgentOptions& options) : WeightExplorer({.renews = MayRenew(options)}) {}
  double Beta(const Model& model) const override { return BetaOf(model, 1); }

 private:
  void Resample(const Situation& now) override {
    const Posterior& posterior = now.world->model().posterior();
    draw_ = now.Stream("exploration").Normal(posterior.outputs(), posterior.features());
  }
  void Apply(const Model& model, FeatureDynamics& dynamics) const override {
    dynamics.SetWeights(OffsetWeights(model, model.posterior().noise(), draw_));
  }

  Matrix draw_;
};

class ByRule final : public WeightExplorer {
 public:
  ByRule(WeightRule rule, const AgentOptions& options)
      : WeightExplorer({.renews = MayRenew(options)}), rule_(std::move(rule)) {}

 private:
  void Resample(const Situation& now) override { draw_ = now.Stream("exploration"); }
  void Apply(const Model& model, FeatureDynamics& dynamics) const override {
    const Posterior& posterior = model.posterior();
    Random random = draw_;
    const Matrix weights = rule_(posterior, random);
    Require(weights.rows() == posterior.outputs() && weights.cols() == posterior.features(),
            "the exploration rule gave a W of the shape ({}, {}), and the posterior's is ({}, {})",
            weights.rows(), weights.cols(), posterior.outputs(), posterior.features());
    Require(AllFinite(weights.values()), "the exploration rule gave a W that is not finite");
    dynamics.SetWeights(weights);
  }

  WeightRule rule_;
  Random draw_{0};
};

}  // namespace

ExplorerFactory ExploreBy(WeightRule rule) {
  Require(rule != nullptr, "the exploration rule is empty");
  return [rule = std::move(rule)](const AgentOptions& options) {
    return std::make_unique<ByRule>(rule, options);
  };
}

std::unique_ptr<Explorer> MakeExplorer(const AgentOptions& options) {
  if (options.explorer) {
    std::unique_ptr<Explorer> explorer = options.explorer(options);
    if (!explorer) Fail("the explorer's factory returned null");
    return explorer;
  }
  switch (options.exploration) {
    case Exploration::kThompson:
      return std::make_unique<Thompson>(options);
    case Exploration::kOptimistic:
      return MakeOptimism(options);
    case Exploration::kMean:
      return std::make_unique<Greedy>();
    case Exploration::kRandom:
      return std::make_unique<RandomControls>();
  }
  FailUnknown("agent.name", std::to_string(std::to_underlying(options.exploration)), {});
}

}  // namespace knr
