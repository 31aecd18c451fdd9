#pragma once

#include <optional>

#include "knr/agent/explorer.h"
#include "replay_buffer.h"

namespace knr {

// How far ahead a model can be trusted. It is rolled out under the controls of steps that came
// after it was made, so all of its errors are held-out ones.
class Trust {
 public:
  // The ways in which long plans fall short.
  enum class Fault {
    kNone,
    kLostEpisodes,  // episodes terminated at a loss
    kWrongRewards,  // the rewards were mispredicted, and well below the best
    kRelapse,       // the plans no longer found rewards that they had found before
  };
  // What a few hundred steps have shown.
  struct Verdict {
    // Of the rewards along the rollouts, in deviations of all rewards. White noise does not count.
    double reward_error = 0;
    // For how long the states' errors stay below about 3% of their deviations, which plans need,
    // and below about 30%, which will do for a critic.
    int close_steps = 0, near_steps = 0;
    Fault fault = Fault::kNone;
  };

  explicit Trust(const Space& observations);

  // Whether a model is waiting for its steps.
  bool is_open() const { return forecast_.has_value(); }
  // The replay's next steps are held against this. Its cost has no terminal part and no
  // termination.
  void Open(Hypothesis forecast, bool cost_is_given, int horizon, const ReplayBuffer& replay);
  bool HasEnough(const ReplayBuffer& replay) const;
  // Judges the steps since Open. A termination is a loss if it earns less than `steps_ahead` usual
  // steps.
  void Close(const ReplayBuffer& replay, double steps_ahead);

  const std::optional<Verdict>& verdict() const { return verdict_; }
  // Whether long plans have fallen short in both of the last two verdicts.
  bool LongPlansFail() const { return failures_ >= 2; }
  // The last verdict, as a sentence.
  std::string Reason() const;

  // Not while it is open.
  Record Save() const;
  void Restore(const Record& record);

 private:
  void CountSteps(const ReplayBuffer& replay, double steps_ahead);
  void RollOut(const ReplayBuffer& replay);
  void Conclude();
  double Variance(int column) const;

  Space observations_;
  std::optional<Hypothesis> forecast_;
  bool cost_is_given_ = false;
  int horizon_ = 0, first_row_ = 0;

  // Over all steps, of each observation and then the reward: the count, mean and summed squares.
  Matrix moments_;
  double best_reward_, best_mean_;  // of one step, and over the steps of one verdict
  // Since the last verdict. For each step ahead: the rollouts, and their summed errors of the state
  // and of the reward.
  Matrix errors_;
  double steps_ = 0, rewards_ = 0, losses_ = 0;

  std::optional<Verdict> verdict_;
  int failures_ = 0;
};

}  // namespace knr
