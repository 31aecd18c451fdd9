#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "knr/core/space.h"
#include "knr/features/weighted_features.h"

namespace knr {

// Learns at which states an episode terminates, by logistic regression on quadratic and Fourier
// features, and what the last step then earns. An episode gives one example of termination at most,
// so the prior matters: it expects termination far from the usual states.
class TerminationModel {
 public:
  static constexpr int kOutputs = 3;

  TerminationModel(Space observations, std::uint64_t seed);

  void Add(ConstVectorRef next, bool terminated, double reward);
  // After a termination, and after surviving where one was expected.
  bool RefitDue() const { return surprise_ >= 1; }
  // Leaves a wild reward out of their range. `usual_reward` is the size of those of other steps.
  void BoundRewards(double usual_reward);
  // Follows BoundRewards. `avoided` says that termination is a loss; the prior is then centred on
  // the first state.
  void Refit(bool avoided);

  // Three outputs: the logit of termination, the reward then, and the squared distance from the
  // prior's centre, in deviations of the data. Empty until a termination is fitted.
  // More outputs follow while a better end may be hidden: the rewards lead to the terminations,
  // which are few, and were all penalised. Their squares sum to 1 where an episode has ended, and
  // to 0 far from there.
  const std::optional<WeightedFeatures>& prediction() const { return prediction_; }
  // Of the rewards at termination. `least` is above `most` while there are none.
  double least_reward() const { return least_reward_; }
  double most_reward() const { return most_reward_; }
  // Whether one of those rewards was left out as wild.
  bool has_outlier() const { return has_outlier_; }

  Record Save() const;
  void Restore(const Record& record);

 private:
  void Thin();
  bool RewardsLeadToEnds() const;
  std::vector<int> Ends() const;  // the rows of the terminations
  int WildRow(double usual_reward) const;

  Space observations_;
  std::uint64_t seed_;
  Matrix data_;  // rows of (x', terminated, reward)
  double surprise_ = 0;
  double least_reward_, most_reward_;
  bool has_outlier_ = false;
  int wild_row_ = -1;
  std::optional<WeightedFeatures> prediction_;
};

}  // namespace knr
