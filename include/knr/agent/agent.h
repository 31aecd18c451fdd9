#pragma once

#include <filesystem>
#include <memory>

#include "knr/agent/agent_options.h"
#include "knr/model/model.h"
#include "knr/model/problem.h"
#include "knr/planners/trajectory.h"

namespace knr {

// Learns to control a system by ask and tell. It never steps or resets the system itself, so it can
// sit in a robot's own loop:
//
//   knr::Agent agent(problem);
//   agent.BeginEpisode();
//   while (running) {
//     const knr::Vector u = agent.Act(x);
//     const knr::Vector next = robot.Step(u);
//     agent.Observe(x, u, next);
//     agent.Refine();  // if the system can wait
//     x = next;
//   }
class Agent {
 public:
  // `make_planner` is for a planner of the user's; otherwise options.planner.name picks one.
  explicit Agent(Problem problem, const AgentOptions& options = {},
                 PlannerFactory make_planner = MakePlanner);
  // With the user's feature map in place of the problem's.
  Agent(Problem problem, FeaturePtr features, const AgentOptions& options = {});

  // Refits the model if that is due, and draws the episode's exploration. A `cost` replaces the
  // problem's from now on; the model is kept.
  void BeginEpisode(CostPtr cost = nullptr);
  // The control for this step, which is always in the space of controls.
  Vector Act(ConstVectorRef observation);
  // Tells it one transition, with the control that was really applied, and moves on one step.
  // Throws on a non-finite entry and changes nothing.
  void Observe(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next);
  // Fits the model by evidence if that is due, which takes tens of milliseconds at ever longer
  // intervals. Act and Observe never do; call it between steps wherever the system can wait, and
  // now and then if the system is never reset.
  void Refine();
  // Takes in the transitions that Update::kEpisode has held back. BeginEpisode calls it.
  void EndEpisode();

  const Model& model() const { return model_; }
  // Starts from another model of the same system.
  void SetModel(Model model);
  const AgentOptions& options() const { return options_; }
  const PlannerFactory& planner_factory() const { return make_planner_; }
  int episode() const { return episode_; }  // counted from 1
  const PlanSummary& last_plan() const { return last_plan_; }

  // What the agent has learned. An agent of the same problem and options that restores it goes on
  // from the next episode as this one would, bit for bit.
  Record Save() const;
  void Restore(const Record& record);

 private:
  bool hallucinates() const;
  bool warming_up() const;
  // How far the weights stray from the mean, for each output, in units of L⁻¹.
  Vector Spread() const;
  void UpdateDynamics();
  bool OffsetIsSpent(ConstVectorRef observation) const;
  void DrawOffset();
  void StepOffset(const Trajectory& path, double length);
  void ChooseOptimisticOffset(ConstVectorRef observation);
  PlanSummary Plan(ConstVectorRef observation);

  Problem problem_;
  AgentOptions options_;
  Model model_;
  PlannerFactory make_planner_;
  std::unique_ptr<Planner> planner_;
  std::shared_ptr<FeatureDynamics> dynamics_;
  // The weights are W̄ + spread·offset·L⁻¹. The offset is held while W̄ and L move.
  Matrix offset_;
  bool dynamics_stale_ = true;
  Matrix held_back_;  // rows of (x, u, x')
  int episode_ = 0;
  int time_ = 0;
  PlanSummary last_plan_;
};

}  // namespace knr
