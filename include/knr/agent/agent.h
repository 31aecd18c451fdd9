#pragma once

#include <filesystem>
#include <limits>
#include <memory>

#include "knr/agent/explorer.h"
#include "knr/agent/learner.h"
#include "knr/agent/plan.h"
#include "knr/core/controller.h"
#include "knr/planners/trajectory.h"

namespace knr {

class Pilot;

// What a step earned, and whether it ended the episode. Running out of steps is not termination.
struct Feedback {
  double reward = std::numeric_limits<double>::quiet_NaN();  // needed if the problem has no cost
  bool terminated = false;
};

// Learns to control a system by ask and tell. It joins a Learner, an Explorer and a Planner. It
// never steps or resets the system itself, so it can sit in a robot's own loop
// (examples/own_loop.cc):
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
class Agent final : public Controller {
 public:
  // `make_planner` is for a planner of the user's; otherwise options.planner.name picks one.
  explicit Agent(Problem problem, const AgentOptions& options = {},
                 PlannerFactory make_planner = MakePlanner);
  // With the user's feature map in place of the problem's.
  Agent(Problem problem, FeaturePtr features, const AgentOptions& options = {});

  // Makes the fits that are due, and starts the episode's exploration. A `cost` replaces the
  // problem's from now on; the model is kept.
  void BeginEpisode(CostPtr cost = nullptr);
  // The control for this step, which is always in the space of controls.
  Vector Act(ConstVectorRef observation) override {
    return Act(observation, std::numeric_limits<double>::infinity());
  }
  // The planner stops early to keep to the budget, but always tries 64 candidates. Results then
  // depend on timing.
  Vector Act(ConstVectorRef observation, double budget_seconds);
  // The target from this step on, with one row a step; the last row is held. The problem's cost
  // must be a TrackingCost (core/tracking.h), unless `cost` gives the inner cost for one.
  void SetReference(Matrix rows, CostPtr cost = nullptr);
  // Tells it one transition, with the control that was really applied, and moves on one step.
  // Throws on a non-finite entry and changes nothing.
  void Observe(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next,
               const Feedback& feedback = {});
  // Makes the fits by evidence that are due, which takes tens of milliseconds at ever longer
  // intervals. If there is a critic, it also trains that, for a few milliseconds for each new step.
  // Act and Observe do neither; call it between steps wherever the system can wait, and now and
  // then if the system is never reset.
  void Refine() override;
  // Takes in the transitions that were held back. BeginEpisode calls it.
  void EndEpisode() override { learner_.EndEpisode(); }

  // The forms that RunEpisode calls. An agent that has a cost takes the one that the environment
  // states, and then needs no rewards.
  void BeginEpisode(const EpisodeStart& start) override;
  void Observe(const Transition& step) override;

  // Learns from a logged episode, between episodes. There is one observation more than there are
  // controls. `rewards` may be empty if the problem has a cost.
  void AddEpisode(ConstMatrixRef observations, ConstMatrixRef controls, ConstVectorRef rewards = {},
                  bool terminated = false) {
    learner_.AddEpisode(observations, controls, rewards, terminated);
  }
  // Starts from another model of the same system.
  void SetModel(Model model);
  // An agent that plans on the mean of what this one believes, and neither explores nor learns.
  Agent Frozen() const;

  WorldModelPtr world() const { return learner_.world(); }
  const Model& model() const { return world()->model(); }
  const Problem& problem() const { return world()->problem(); }
  // With planner.horizon as it now is.
  const AgentOptions& options() const { return options_; }
  // The planner's options as they were given.
  const PlannerOptions& planner_options() const { return planner_options_; }
  const PlannerFactory& planner_factory() const { return make_planner_; }
  // The cost as far as it is known or learned, with no exploration in it.
  CostPtr MeanCost() const { return world()->MakeCost(false, 0); }
  // The critic's value of a state (lookahead.h), or null.
  FeaturePtr value() const { return world()->value(); }
  // The square of the radius that it explores at (Explorer::Beta).
  double beta() const { return explorer_->Beta(model()); }
  // The features, their lengthscales, the critic and the horizon, each with its reason.
  std::vector<Choice> Choices() const;
  int episode() const { return episode_; }  // counted from 1
  const PlanSummary& last_plan() const;
  AgentPlan plan() const;

  // A loaded agent goes on from the next episode as this one would, bit for bit. Code cannot be
  // saved: `code` must give the cost, the custom features, the nominal model, the constraint and
  // the fallback, if there were any, and `explorer` an explorer of the user's.
  void Save(const std::filesystem::path& path) const { Save().Save(path, "agent"); }
  static Agent Load(const std::filesystem::path& path, const Problem& code = {});
  Record Save() const;
  static Agent Load(const Record& record, const Problem& code = {},
                    const PlannerFactory& make_planner = MakePlanner,
                    const ExplorerFactory& explorer = nullptr);

 private:
  Agent(Learner learner, const AgentOptions& options, PlannerFactory make_planner);
  // Makes a planner, unless there is one of the horizon that is now wanted.
  void FitPlanner();

  Learner learner_;
  AgentOptions options_;
  PlannerOptions planner_options_;
  std::unique_ptr<Explorer> explorer_;
  PlannerFactory make_planner_;
  std::unique_ptr<Planner> planner_;
  std::string horizon_reason_;
  int episode_ = 0;
  bool cost_is_stated_ = false;  // by the environment, in this episode
  std::shared_ptr<Pilot> pilot_;
};

}  // namespace knr
