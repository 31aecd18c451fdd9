#pragma once

#include <vector>

#include "features/trainer.h"
#include "scales.h"

namespace knr {

// Soft actor-critic (Haarnoja et al., 2018) on tiles: a critic Q(x, a) of the discounted return,
// and a random policy that climbs it. States are standardised, actions lie in [−1, 1], and rewards
// have about the size 1.
class ActorCritic {
 public:
  // One tile of steps. Each array holds a state and then an action.
  struct Steps {
    Tile* now;
    Tile* next;  // SetGradients writes the action that the policy draws there
    Tile reward, alive;
  };

  // The latest networks keep changing their minds, which explores. The settled ones are their mean
  // over many updates, with far less of the noise of single batches.
  enum class Age { kLatest, kSettled };

  ActorCritic(int states, int controls, double discount, std::uint64_t seed);

  // Adds a second critic, for good, and the lower of the two then counts for more. Where episodes
  // terminate, a single one comes to believe in returns that no policy earns.
  void AddSecondCritic();

  void set_discount(double discount) { discount_ = discount; }

  // Keeps what the networks have learned when their units change. Otherwise one fall, which widens
  // the range of the states, would spoil a good gait.
  void Rescale(const Scales& before, const Scales& after);

  // An update is SetGradients for each shard, from any thread, and then Step. The policy learns in
  // every other update.
  void SetGradients(int shard, const Steps& steps, std::uint64_t key, Scratch& scratch);
  void Step();
  // Moves the settled networks by this share towards the latest ones.
  void Settle(double share);

  // Of a state: the policy's usual action, and the critic's value of that.
  FeaturePtr Policy(Age age) const;
  FeaturePtr Value(const FeaturePtr& policy, Age age) const;

  Record Save() const;
  void Restore(const Record& record);

 private:
  struct Critic {
    Trainer trainer;
    TileNetwork target, settled;  // running means of its parameters: a short one and a long one
  };

  void AddCritic();
  bool policy_learns() const { return updates_ % 2 == 1; }

  int states_, controls_;
  double discount_, value_unit_;
  std::uint64_t seed_;
  Trainer policy_;
  TileNetwork settled_policy_;
  std::vector<Critic> critics_;
  double log_temperature_;                                   // the weight of the policy's entropy
  std::array<double, Trainer::kShards> log_densities_ = {};  // the mean in each shard
  std::int64_t updates_ = 0;
};

}  // namespace knr
