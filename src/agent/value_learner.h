#pragma once

#include "imagination.h"
#include "knr/agent/agent_options.h"
#include "outcome_networks.h"

namespace knr {

// What an agent needs to make do with short plans: a critic to end them with, a policy to start
// them from, and networks for the reward and the termination.
class ValueLearner {
 public:
  // What a termination loses, beside what a better reward could gain.
  enum class Stakes {
    kNothingToLose,  // episodes do not terminate, or going on does not pay
    kBoth,
    kNothingToGain,  // survival pays, and hardly anything else does
  };
  // What is known from elsewhere.
  struct Context {
    const Model& model;
    const ReplayBuffer& replay;
    DynamicsPtr dynamics;  // the model's mean, on the states that plans start from
    CostPtr given;         // null if the reward is learned
    std::array<double, 2> rewards, final_rewards;  // the least and the most that are believed
    double chance_to_imagine;                      // one more step of a chain
    Stakes stakes;
  };

  // `states` are those that plans start from. The replay has at least one step.
  ValueLearner(const Problem& problem, Space states, const ReplayBuffer& replay,
               const AgentOptions& options);

  // Trains for each step that the replay has gained.
  void Train(const Context& context);
  bool TrainingIsDue(const ReplayBuffer& replay) const { return trained_rows_ < replay.size(); }
  // Goes on training for a moment with no bonus, so that the critic unlearns that.
  void StopExploring(const Context& context);

  // Maps of the state: the discounted return, and the policy's control.
  const FeaturePtr& value() const { return value_; }
  const FeaturePtr& policy() const { return policy_; }
  // The cost of a step, as far as it is given or learned.
  const CostParts& cost_parts() const { return cost_parts_; }

  Record Save() const;
  void Restore(const Record& record, const Context& context);

 private:
  void Update(const Context& context, int rows);
  void DescribeCost(const Context& context);
  void MakeMaps();

  Space states_, controls_;
  double discount_;
  int updates_a_step_;
  bool explores_;
  std::uint64_t seed_;
  std::function<void()> poll_;
  Scales scales_;
  OutcomeNetworks outcomes_;
  ActorCritic actor_critic_;
  Imagination imagination_;
  int trained_rows_;
  std::vector<Scratch> scratch_{Trainer::kShards};
  CostParts cost_parts_;
  FeaturePtr value_, policy_;
};

}  // namespace knr
