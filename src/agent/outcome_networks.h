#pragma once

#include <optional>

#include "features/trainer.h"
#include "learned_cost.h"
#include "scales.h"

namespace knr {

// Two small networks: for the reward of a step, and for whether its next state ends the episode,
// and what that earns. An agent with a critic asks these, since its tasks are seldom smooth.
class OutcomeNetworks {
 public:
  // It learns only what the `given` cost, which may be null, does not say.
  OutcomeNetworks(int columns, int controls, const Cost* given, std::uint64_t seed);

  // One step of training for each. Rewards at termination are held within `final_rewards`.
  void Train(const ReplayBuffer& replay, const Scales& scales,
             const std::array<double, 2>& final_rewards, std::uint64_t seed,
             std::span<Scratch> scratch);
  // Fills in the networks, and the reward's baseline.
  void Describe(const Scales& scales, const std::array<double, 2>& final_rewards,
                CostParts& parts) const;

  Record Save() const;
  void Restore(const Record& record);

 private:
  std::optional<Trainer> reward_, termination_;
};

}  // namespace knr
