#pragma once

#include <cstdint>
#include <optional>

#include "knr/core/space.h"
#include "knr/features/weighted_features.h"

namespace knr {

// Learns at which states an episode terminates, and what the last step then earns, by logistic
// regression on quadratic and Fourier features. An episode gives one example of termination at
// most, so the prior matters: it expects termination far from the usual states.
class TerminationModel {
 public:
  TerminationModel(Space observations, std::uint64_t seed);

  // `reward` counts only if the step terminated.
  void Add(ConstVectorRef next, bool terminated, double reward);
  // After a termination, and after surviving where one was expected.
  bool RefitDue() const { return surprise_ >= 1; }
  // `avoided` says that termination is a loss; the prior is then centred on the first state.
  // `usual_reward` is the size of the rewards of other steps.
  void Refit(bool avoided, double usual_reward);

  // Three outputs: the logit of termination, the reward then, and the squared distance from the
  // prior's centre, in deviations of the data. Empty until a termination is fitted.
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
  int WildRow(double usual_reward) const;

  Space observations_;
  std::uint64_t seed_;
  Matrix data_;  // rows of (x', terminated, reward)
  double surprise_ = 0;
  double least_reward_, most_reward_;
  bool has_outlier_ = false;
  std::optional<WeightedFeatures> prediction_;
};

}  // namespace knr
