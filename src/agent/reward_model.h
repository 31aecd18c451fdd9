#pragma once

#include <cstdint>
#include <optional>

#include "experience.h"
#include "knr/agent/agent_options.h"
#include "learned_cost.h"
#include "model/regression.h"
#include "reward_ceiling.h"

namespace knr {

// What the rewards of steps that did not terminate have shown: their range, whether they depend on
// the state, and, if the problem has no cost, the reward as a function.
class RewardModel {
 public:
  RewardModel(const Problem& problem, const History& history, const AgentOptions& options);

  // `whole` is Experience::IsWhole.
  void Add(const Experience& step, bool whole);
  // Fits by evidence, if that is due.
  void Refine();
  // From now on it keeps only the range and the mean.
  void StopFitting() { regression_.reset(); }
  // Fills in the parts that stand for the reward. Their random draws follow from `seed`.
  void Describe(std::uint64_t seed, CostParts& parts) const;

  // Whether the rewards so far are a function of the controls alone, but for noise.
  bool IgnoresState() const;
  std::int64_t count() const { return by_controls_.count(); }
  double Mean() const;
  double first() const { return first_; }
  double least() const { return first_ + least_; }
  double most() const { return first_ + most_; }
  double width() const { return most_ - least_; }

  void Save(Record& record) const;
  void Restore(const Record& record);

 private:
  Space controls_;
  std::optional<Regression> regression_;
  RewardCeiling ceiling_;
  Posterior by_controls_;  // the reward, regressed on the controls alone
  // The first reward. The other three, and the regressions, are of the reward less the first.
  double first_ = 0, least_ = 0, most_ = 0, sum_ = 0;
};

}  // namespace knr
