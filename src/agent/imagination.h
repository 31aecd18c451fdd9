#pragma once

#include "actor_critic.h"
#include "knr/model/model.h"
#include "scales.h"

namespace knr {

// Makes the steps that a critic learns from. Each lane of a tile follows a short chain: one real
// step, and from its end some steps of the model under the policy.
class Imagination {
 public:
  // What steps are imagined on. The dynamics and the cost take the state that plans start from.
  struct World {
    const Model& model;
    DynamicsPtr dynamics;
    CostPtr cost;
    bool cost_is_given;  // it then prices the real steps too, since it may have changed
    std::array<double, 2> final_rewards;  // the range that a real one is held within
    double chance;                        // that a chain goes on for another step
    // The sum of its squared outputs at (x, u, memory) estimates the leverage φᵀΣ⁻¹φ.
    const WeightedFeatures* probes;
    double bonus;  // for each factor of e by which the model's deviation exceeds the usual
  };

  Imagination(int states, int controls);

  // Takes one step of a batch of chains, and has the learner learn from those steps.
  void Teach(const World& world, const ReplayBuffer& replay, const Scales& scales,
             std::uint64_t seed, ActorCritic& learner, std::span<Scratch> scratch);

  Record Save() const;
  void Restore(const Record& record);

 private:
  void TeachShard(int shard, const World& world, const ReplayBuffer& replay, const Scales& scales,
                  Random random, ActorCritic& learner, Scratch& scratch);
  // In each lane of a shard: the state, the action, and the depth, which is 0 for a new chain.
  Batch Chains(int shard);
  Tile Bonus(int shard, const World& world, ConstBatch x, ConstBatch u, const Tile& real,
             Scratch& scratch);

  int states_, controls_;
  std::vector<Tile> chains_;
  int turn_ = 0;  // the batch of chains that is next
  Vector usual_;  // in each shard, the mean log leverage of real steps, and the weight of that mean
};

}  // namespace knr
