#pragma once

#include "careful_planner.h"
#include "dither.h"
#include "knr/agent/learner.h"

namespace knr {

// Decides at each step whether the agent or the fallback acts (docs/machines.md).
class Guard {
 public:
  explicit Guard(const Problem& problem);

  void BeginEpisode(std::uint64_t seed);
  // Comes first at each step of the system, and asks the fallback. Throws if the episode starts
  // outside the limits, or if the fallback fails; nothing has then changed.
  void See(ConstVectorRef observation);
  // At a step of the model. It plans if the model has earned that.
  Vector Decide(const Situation& now, Explorer& explorer, const Deadline& deadline);
  // At the steps between those.
  Vector Hold(const Learner& learner);
  void Observe(const Transition& step);

  bool fallback_acted() const { return fallback_acts_; }
  const Calibration& calibration() const { return record_.calibration(); }
  bool has_plan() const { return has_plan_; }
  const PlanSummary& summary() const { return summary_; }

  Vector Save() const;
  void Restore(const Vector& saved);

 private:
  Vector Dithered(int repeat);

  Problem problem_;
  Problem::Policy fallback_;  // the copy for this episode
  Dither dither_;
  TrackRecord record_;
  CarefulPlanner planner_;

  Vector safe_;     // the fallback's control for this step
  Vector applied_;  // the mean control since the last step of the model
  int applied_steps_ = 0;
  double room_ = 1;  // see Penalty::See
  bool started_ = false, fallback_acts_ = true, has_plan_ = false;
  PlanSummary summary_;
};

}  // namespace knr
