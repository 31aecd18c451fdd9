#pragma once

#include <optional>

#include "knr/agent/agent_options.h"
#include "knr/core/controller.h"
#include "knr/io/record.h"
#include "knr/model/problem.h"

namespace knr {

// Learns a system whose observations and controls are all finite sets, such as a grid world. Their
// numbers are only names, so nothing carries over from one state to the next. It counts what
// followed each control in each state, and plans by value iteration (docs/method.md).
class TabularAgent final : public Controller {
 public:
  static constexpr int kMaxPairs = 1 << 16;  // of a state and a control

  // Whether the problem is finite and small enough, and neither it nor the options ask for
  // features.
  static bool Suits(const Problem& problem, const AgentOptions& options);

  // Of the options it uses `exploration`, `practical_radius`, `discount` and `seed`.
  explicit TabularAgent(Problem problem, const AgentOptions& options = {});

  void BeginEpisode(const EpisodeStart& start) override;
  Vector Act(ConstVectorRef observation) override;
  // Throws, and changes nothing, if a value is not one of its set's.
  void Observe(const Transition& step) override;

  // An agent that plans on the counts so far, and neither explores nor learns.
  TabularAgent Frozen() const;
  const Problem& problem() const { return problem_; }
  const AgentOptions& options() const { return options_; }
  // How many rewards were far from all others, and did not come again.
  std::int64_t outliers() const;

  // As an Agent's, with the same `code`.
  Record Save() const;
  static TabularAgent Load(const Record& record, const Problem& code = {});
  static bool IsSavedIn(const Record& record) { return record.Has("table"); }

 private:
  static constexpr int kTerminated = -1;

  // One thing that has followed a control in a state.
  struct Outcome {
    int next = 0;                         // a state, or kTerminated
    double count = 0, reward = 0;         // the mean
    std::optional<double> doubted = {};   // a wild reward that was not counted
    double weight = 0, drawn_reward = 0;  // what plans take in place of those two
  };

  bool IsWild(double reward) const;
  void Count(double reward, Outcome& outcome);
  void Plan();
  double ActionValue(int pair) const;

  Problem problem_;
  AgentOptions options_;
  int actions_;
  std::vector<std::vector<Outcome>> table_;  // for each pair
  double least_, most_, squares_ = 0;        // of the rewards; the squares are about their means
  Vector values_;                            // of each state
  double unknown_value_ = 0, unknown_weight_ = 0;
  int episode_ = 0, time_ = 0;
  bool stale_ = true, frozen_ = false;
};

}  // namespace knr
