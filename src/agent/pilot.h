#pragma once

#include <optional>

#include "knr/agent/plan.h"
#include "knr/core/threads.h"
#include "safety/guard.h"

namespace knr {

// Picks an agent's control at each step: one of the first controls, the explorer's own, a plan's,
// or the fallback's.
class Pilot {
 public:
  explicit Pilot(const Problem& problem);

  void BeginEpisode(std::uint64_t seed);
  // `now` has no world yet, and no state.
  Vector Act(ConstVectorRef observation, Learner& learner, Explorer& explorer, Situation now,
             double budget_seconds);
  void Observe(const Transition& step);

  const PlanSummary& summary() const { return guard_ ? guard_->summary() : summary_; }
  AgentPlan Describe(const WorldModel& world, const Planner& planner) const;

  // Trusts the model as far as the other does.
  void TakeRecordOf(const Pilot& other);
  void Save(Record& record) const;
  void Restore(const Record& record);

 private:
  Vector Decide(const Situation& now, Explorer& explorer);

  std::optional<Guard> guard_;
  std::optional<Threads> threads_;  // under a period, all but the one that learns
  PlanSummary summary_;
  Vector last_state_;  // that the last plan started from
  bool has_plan_ = false;
};

}  // namespace knr
