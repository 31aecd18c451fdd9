#pragma once

#include <filesystem>
#include <limits>
#include <memory>

#include "knr/agent/agent_options.h"
#include "knr/agent/outcomes.h"
#include "knr/agent/terminal_value.h"
#include "knr/model/model.h"
#include "knr/model/problem.h"
#include "knr/planners/trajectory.h"

namespace knr {

// Learns to control a system by ask and tell. It never steps or resets the system itself, so it can
// sit in a robot's own loop (examples/own_loop.cc):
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

  // Makes the fits that are due, and draws the episode's exploration. A `cost` replaces the
  // problem's from now on; the model is kept.
  void BeginEpisode(CostPtr cost = nullptr);
  // The control for this step, which is always in the space of controls. With a budget, the planner
  // stops early to keep to it, but always tries 64 candidates; results then depend on timing.
  Vector Act(ConstVectorRef observation,
             double budget_seconds = std::numeric_limits<double>::infinity());
  // Tells it one transition, with the control that was really applied, and moves on one step.
  // Throws on a non-finite entry and changes nothing.
  void Observe(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next,
               const Feedback& feedback = {});
  // Makes the fits by evidence that are due, which takes tens of milliseconds at ever longer
  // intervals. Act and Observe never do; call it between steps wherever the system can wait, and
  // now and then if the system is never reset.
  void Refine();
  // Takes in the transitions that Update::kEpisode has held back. BeginEpisode calls it.
  void EndEpisode();

  // Learns from a logged episode, between episodes. There is one observation more than there are
  // controls. `rewards` may be empty if the problem has a cost.
  void AddEpisode(ConstMatrixRef observations, ConstMatrixRef controls, ConstVectorRef rewards = {},
                  bool terminated = false);
  // Starts from another model of the same system.
  void SetModel(Model model);

  const Model& model() const { return model_; }
  const Problem& problem() const { return problem_; }
  // With planner.horizon as it now is.
  const AgentOptions& options() const { return options_; }
  const PlannerFactory& planner_factory() const { return make_planner_; }
  // The cost as far as it is known or learned, with no exploration in it.
  CostPtr MeanCost() const { return MakeCost(Exploration::kMean, 0); }
  // The learned terminal value (lookahead.h), or null.
  FeaturePtr value() const { return value_ ? value_->map() : nullptr; }
  int episode() const { return episode_; }  // counted from 1
  const PlanSummary& last_plan() const { return last_plan_; }

  // A loaded agent goes on from the next episode as this one would, bit for bit. Code cannot be
  // saved: `code` must give the cost, the custom features and the nominal model, if there were any.
  void Save(const std::filesystem::path& path) const { Save().Save(path, "agent"); }
  static Agent Load(const std::filesystem::path& path, const Problem& code = {});
  Record Save() const;
  static Agent Load(const Record& record, const Problem& code = {},
                    const PlannerFactory& make_planner = MakePlanner);

 private:
  bool hallucinates() const;
  bool warming_up() const;
  void RequireStep(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next,
                   const Feedback& feedback) const;
  // Takes in a step of the model, which is all the steps of one held control.
  void Advance(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next,
               const Feedback& feedback, bool complete);
  void Learn(ConstVectorRef row);
  CostPtr MakeCost(Exploration exploration, std::uint64_t seed) const;
  void ForgetRecentSteps();
  int WantedHorizon() const;
  // Makes a planner, unless there is one of the horizon that is now wanted.
  void ChooseHorizon();
  Vector Explore(ConstVectorRef observation, bool hurried);

  // How far the weights stray from the mean, for each output, in units of L⁻¹.
  Vector Spread() const;
  void UpdateDynamics();
  Matrix FeaturesAlong(const Trajectory& path) const;
  bool OffsetIsSpent(ConstVectorRef state) const;
  void DrawOffset();
  void StepOffset(const Trajectory& path, double length);
  void ChooseOptimisticOffset(ConstVectorRef state);
  PlanSummary Plan(ConstVectorRef state);

  Problem problem_;
  AgentOptions options_;
  Model model_;
  Outcomes outcomes_;
  std::optional<TerminalValue> value_;
  PlannerFactory make_planner_;
  std::unique_ptr<Planner> planner_;

  // The weights are W̄ + spread·offset·L⁻¹. The offset is held while W̄ and L move.
  Matrix offset_;
  std::shared_ptr<FeatureDynamics> dynamics_;
  DynamicsPtr planned_dynamics_;  // with the memory and the limit on the control's rate
  CostPtr planned_cost_;
  bool stale_ = true;  // whether something was learned since those were set

  Vector memory_, last_control_;
  Matrix held_back_;  // rows of (x, u, memory, x', reward, terminated, time)
  int episode_ = 0;
  int time_ = 0;  // in steps of the model

  // The steps so far under the control that is being held.
  struct Hold {
    int steps = 0;
    Vector start = {}, control = {}, mean_control = {};
    double reward = 0;
  } hold_;
  PlanSummary last_plan_;
};

}  // namespace knr
