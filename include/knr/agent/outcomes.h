#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "knr/agent/agent_options.h"
#include "knr/agent/reward_ceiling.h"
#include "knr/model/history.h"
#include "knr/model/novelty.h"
#include "knr/model/regression.h"
#include "knr/model/termination_model.h"

namespace knr {

// What a step earned, and whether it ended the episode. Running out of steps is not termination.
struct Feedback {
  double reward = std::numeric_limits<double>::quiet_NaN();  // needed if the problem has no cost
  bool terminated = false;
};

// What an agent learns besides the dynamics: the reward if the problem has no cost, where episodes
// terminate, and, while rewards give no hint where to go, which states are new.
class Outcomes {
 public:
  Outcomes(const Problem& problem, const History& history, const AgentOptions& options);

  // z is (x, u, memory). `whole` is false while the memory reaches back before the episode.
  void Add(ConstVectorRef z, bool whole, ConstVectorRef next, const Feedback& feedback);
  // Makes the fits that are due.
  void Refine();
  // The cost to plan with, on the state (x, memory). It is `given` if there is nothing to add to
  // that. Its exploration follows from `seed`. With `values_survival`, being alive at the end of a
  // plan earns something.
  CostPtr MakeCost(const CostPtr& given, Exploration exploration, std::uint64_t seed,
                   bool values_survival = true) const;
  // Whether episodes have been seen to terminate, at the loss of further rewards.
  bool SurvivalPays() const;

  Record Save() const;
  void Restore(const Record& record);

 private:
  // Whether the rewards so far are a function of the controls alone.
  bool IgnoresState() const;
  // Whether that is so, and there is no termination to seek or to avoid.
  bool Sparse() const;
  double MeanReward() const;

  int states_, controls_, memory_;
  Space control_space_;
  std::optional<Regression> reward_;
  RewardCeiling ceiling_;
  TerminationModel termination_;
  Novelty novelty_;
  Posterior by_controls_;  // the reward, regressed on the controls alone
  // Of the rewards of steps that did not terminate. Regressions are on reward − first.
  double first_ = 0, least_ = 0, most_ = 0, sum_ = 0;
};

}  // namespace knr
