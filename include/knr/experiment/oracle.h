#pragma once

#include <memory>

#include "knr/experiment/episodes.h"

namespace knr {

// What regret is measured against: a planner on the true dynamics and the true cost, from the same
// start and with the same noise. It depends on the task and the planner's options alone, so the
// regrets of two controllers can be compared.
//
// A system that can only be stepped does not say where it terminates, and may not state its cost.
// There the oracle first learns both, in a few episodes of its own with a fixed seed.
class Oracle {
 public:
  // The task must have dynamics. A horizon of 0 takes the task's.
  Oracle(Task task, PlannerOptions options = {}, PlannerFactory make_planner = MakePlanner);

  Episode Run(const EpisodeOptions& options);

  // The task's horizon, in steps under the held control of its own option model.repeat. It is 0 if
  // the task has none, and the oracle then finds one from how fast the true states move.
  static int HorizonOf(const Task& task);

 private:
  void Practise(const std::function<void()>& on_step);
  double Timescale();

  Task task_;
  PlannerOptions options_;
  PlannerFactory make_planner_;
  std::unique_ptr<Environment> environment_;
  std::unique_ptr<Planner> planner_;
};

}  // namespace knr
