#pragma once

#include <optional>
#include <vector>

#include "reward_model.h"

namespace knr {

// A reward model that one wild reward cannot ruin. A reward far outside the range of all others is
// doubted until it is had again: at the very next step, or too near the same place for chance.
class ScreenedReward {
 public:
  // So many rewards make a range. The learner looks back over these first ones (first_steps.h).
  static constexpr int kFirstRewards = 15;

  ScreenedReward(const Problem& problem, const History& history, const AgentOptions& options)
      : history_(history), trusted_(problem, history, options) {}

  // With `may_chase`, a doubted reward above the range is believed for a few episodes, so that the
  // agent goes back for it. That costs nothing where nothing else pays.
  void Add(const Experience& step, bool may_chase);
  void Refine();
  void StopFitting() { trusted_.StopFitting(), chased_.reset(); }

  // What to plan with.
  const RewardModel& model() const { return chased_ ? *chased_ : trusted_; }
  // How many rewards are left out.
  std::int64_t outliers() const { return forgotten_ + std::ssize(doubted_); }

  void Save(Record& record) const;
  void Restore(const Record& record);

 private:
  struct Doubt {
    Experience step;
    std::int64_t index;  // among all rewards
  };

  bool IsWild(double reward) const;
  void Trust(const Experience& step);
  void Remember(const Experience& step);
  // The doubted rewards that this one bears out.
  std::vector<int> Witnesses(const Experience& step) const;
  // Trusts those, and then any that are no longer wild.
  void Release(const std::vector<int>& witnesses);

  History history_;
  RewardModel trusted_;
  std::optional<RewardModel> chased_;  // the same, with the last doubted reward in it
  int chased_steps_ = 0, chased_episodes_ = 0;
  std::vector<Doubt> doubted_;
  std::int64_t count_ = 0, forgotten_ = 0;
  // The (x, u) of every so many ordinary rewards.
  Matrix places_;
  int stride_ = 1;
};

}  // namespace knr
