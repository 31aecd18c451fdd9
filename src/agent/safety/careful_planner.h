#pragma once

#include "knr/agent/explorer.h"
#include "knr/planners/ddp.h"
#include "knr/planners/trajectory.h"
#include "penalty.h"
#include "track_record.h"

namespace knr {

// Plans within limits. The agent's own planner searches on what the explorer hopes for. DDP then
// polishes the result on the model's mean, and that plan is checked against the limits.
class CarefulPlanner {
 public:
  explicit CarefulPlanner(const Problem& problem);

  struct Result {
    PlanSummary summary;
    // By how many deviations the plan keeps clear of the nearest limit.
    double clearance = 0;
    // The largest deviation of a limit along the plan, in units (Penalty::units).
    double doubt = 0;
  };
  // The plan is left in now.planner.
  Result Plan(const Situation& now, const Hypothesis& hypothesis, const TrackRecord& record,
              const Deadline& deadline);

  // Takes in a real step, and returns what Penalty::See does.
  double See(ConstVectorRef x, ConstVectorRef u);
  void BeginEpisode() { last_time_ = -1, deviations_ = {}; }
  const LimitList& limits() const { return penalty_.limits(); }

  Vector Save() const { return Concatenated({penalty_.Save(), lately_, tried_[0], tried_[1]}); }
  void Restore(ConstVectorRef saved);

 private:
  struct Checked {
    Trajectory path;
    Matrix deviations;
    double clearance;
  };
  Checked Check(const Model& model, const TrackRecord& record, Trajectory path) const;
  Space Allowed(const Space& controls) const;
  Trajectory Start(const Situation& now, const Dynamics& dynamics, const Space& allowed) const;
  Matrix DeviationsAlong(const Model& model, const TrackRecord& record,
                         const Trajectory& path) const;
  double Clearance(const Trajectory& path, const Matrix& deviations) const;
  void RememberDoubts(const Model& model);
  Matrix Margins(const Matrix& deviations) const;

  Penalty penalty_;
  Matrix tried_;   // the least and the most of each control so far
  Vector lately_;  // for each limit, a fading maximum of its deviations
  std::unique_ptr<Ddp> polish_;
  // Of the last plan: its time, if polish_ has gains for it; its states; and the deviations of the
  // limits along it.
  int last_time_ = -1;
  Matrix last_states_, deviations_;
};

}  // namespace knr
