#pragma once

#include <cstdint>

#include "knr/core/controller.h"
#include "knr/envs/task.h"
#include "knr/planners/planner.h"

namespace knr {

class Penalty;

// How a planner that does not learn sees further than its horizon.
struct MpcOptions {
  int repeat = 1;               // the steps that a control is held for
  FeaturePtr value = nullptr;   // see WithTerminalValue
  FeaturePtr policy = nullptr;  // see Planner::SetPolicy
};

// Controls a task with a planner, and learns nothing. It plans on the truth, or on `model` if that
// is not null; a model's step is one held control. It refers to its arguments.
class MpcController final : public Controller {
 public:
  MpcController(const Task& task, Planner& planner, const Dynamics* model,
                const MpcOptions& options = {});

  // From now on it plans from this environment's whole state, and not from the observation.
  void SeeStateOf(const Environment& environment) { environment_ = &environment; }

  void BeginEpisode(const EpisodeStart& start) override;
  Vector Act(ConstVectorRef observation) override;
  // Act, for a caller that keeps the time and the cost itself.
  ConstVectorRef ControlAt(ConstVectorRef state, const CostPtr& cost, int time);

  // Of each call to the planner in this episode, and their iterations in all.
  const Vector& seconds() const { return seconds_; }
  std::int64_t iterations() const { return iterations_; }

 private:
  const Task& task_;
  Planner& planner_;
  DynamicsPtr truth_;
  const Dynamics& model_;
  MpcOptions options_;
  int end_;
  bool once_;  // whether the task is open-loop and the horizon spans it, so that one plan will do
  const Environment* environment_ = nullptr;
  CostPtr cost_;
  std::shared_ptr<Penalty> penalty_;  // if the task has limits
  int time_ = 0;
  Vector seconds_;
  std::int64_t iterations_ = 0;
};

}  // namespace knr
