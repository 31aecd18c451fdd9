#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>

#include "knr/agent/agent_options.h"
#include "knr/agent/lookahead.h"
#include "knr/agent/world_model.h"

namespace knr {

// What a planner is given to plan on.
struct Hypothesis {
  DynamicsPtr dynamics;
  CostPtr cost;
};

// Where an agent stands when it has to act.
struct Situation {
  WorldModelPtr world;
  ConstVectorRef state;  // the observation, then whatever the model remembers
  Planner& planner;      // it still holds the last step's plan
  std::uint64_t seed = 0;
  int episode = 1;
  int time = 0;  // in steps of the model, as is `end`
  int end = Planner::kNoEnd;
  bool has_deadline = false;

  // Random numbers that follow from the seed, the episode, the time and the purpose alone.
  Random Stream(std::string_view purpose) const {
    return Random(DeriveSeed(seed, purpose, episode), "", time);
  }
  // A control that is uniform on the space of controls.
  Vector RandomControl() const {
    Random random = Stream("random controls");
    return world->problem().controls.Sample(random);
  }
  PlanSummary Plan(const Hypothesis& hypothesis) const {
    planner.SetPolicy(AsPolicy(world->policy()));
    return planner.Plan(*hypothesis.dynamics, *hypothesis.cost, state, time, end);
  }
};

// Turns what an agent believes into what it plans on, which is how it explores. If your rule only
// picks a W, pass it to ExploreBy; otherwise derive from this.
class Explorer {
 public:
  virtual ~Explorer() = default;

  // Called as an episode begins, and when the agent is given another model.
  virtual void Reset(const WorldModelPtr& /*world*/, int /*episode*/) {}
  // A control to apply at this step in place of a plan's, if any.
  virtual std::optional<Vector> Interject(const Situation& /*now*/) { return std::nullopt; }
  // Called before each plan.
  virtual Hypothesis Choose(const Situation& now) = 0;

  // How many more controls than the problem its dynamics have. Each lies in [−1, 1].
  virtual int ExtraControls(const Problem& /*problem*/) const { return 0; }
  // The square of the radius about W̄ that it explores at (ConfidenceBall); NaN if it has none.
  virtual double Beta(const Model& /*model*/) const {
    return std::numeric_limits<double>::quiet_NaN();
  }
};

// Gives the W to plan on, shaped as posterior.Mean().
using WeightRule = std::function<Matrix(const Posterior& posterior, Random& random)>;

// The rule is asked again whenever the posterior has changed, but with the same random numbers. So
// its draw is held while the posterior learns, and is renewed when Thompson sampling's would be.
// This is Thompson sampling:
//
//   knr::ExploreBy([](const knr::Posterior& p, knr::Random& random) { return p.Draw(random); })
ExplorerFactory ExploreBy(WeightRule rule);

// The one that options.explorer makes, or else the one that options.exploration names.
std::unique_ptr<Explorer> MakeExplorer(const AgentOptions& options);

}  // namespace knr
