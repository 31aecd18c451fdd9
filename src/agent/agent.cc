#include "knr/agent/agent.h"

#include "core/require.h"
#include "horizon.h"
#include "pilot.h"

namespace knr {
namespace {

Problem WithFeatures(Problem problem, FeaturePtr features) {
  if (!features) Fail("features is null");
  problem.prior = {.features = std::move(features), .nominal = problem.prior.nominal};
  return problem;
}

}  // namespace

Agent::Agent(Learner learner, const AgentOptions& options, PlannerFactory make_planner)
    : learner_(std::move(learner)),
      options_(options),
      planner_options_(options.planner),
      explorer_(MakeExplorer(options)),
      make_planner_(std::move(make_planner)),
      pilot_(std::make_shared<Pilot>(problem())) {
  FitPlanner();
}

Agent::Agent(Problem problem, const AgentOptions& options, PlannerFactory make_planner)
    : Agent(Learner(std::move(problem), options), options, std::move(make_planner)) {}

Agent::Agent(Problem problem, FeaturePtr features, const AgentOptions& options)
    : Agent(WithFeatures(std::move(problem), std::move(features)), options) {}

Agent Agent::Frozen() const {
  Learner learner = learner_;
  learner.Freeze();
  AgentOptions options = options_;
  options.exploration = Exploration::kMean;
  options.explorer = nullptr;
  options.planner = planner_options_;
  Agent frozen(std::move(learner), options, make_planner_);
  frozen.pilot_->TakeRecordOf(*pilot_);
  return frozen;
}

void Agent::FitPlanner() {
  Horizon horizon = ChooseHorizon(*world(), options_);
  options_.planner.horizon = horizon.steps;
  horizon_reason_ = std::move(horizon.reason);
  const PlannerOptions wanted = WithEffortFor(*world(), options_.planner);
  if (planner_ && planner_->options().horizon == wanted.horizon &&
      planner_->options().iterations == wanted.iterations &&
      planner_->options().samples == wanted.samples)
    return;
  const int extra = explorer_->ExtraControls(problem());
  std::unique_ptr<Planner> planner =
      make_planner_(JoinSpaces(problem().controls, {Vector(extra, -1), Vector(extra, 1)}), wanted);
  if (!planner) Fail("the planner's factory returned null");
  planner->Reset(DeriveSeed(options_.seed, "planner", episode_));
  if (planner_) planner->SetControls(planner_->controls());
  planner_ = std::move(planner);
}

void Agent::BeginEpisode(CostPtr cost) {
  learner_.BeginEpisode(std::move(cost));
  cost_is_stated_ = false;
  ++episode_;
  FitPlanner();
  planner_->Reset(DeriveSeed(options_.seed, "planner", episode_));
  explorer_->Reset(world(), episode_);
  pilot_->BeginEpisode(DeriveSeed(options_.seed, "dither", episode_));
}

void Agent::BeginEpisode(const EpisodeStart& start) {
  const CostPtr cost = problem().cost ? start.cost : nullptr;
  BeginEpisode(cost);
  cost_is_stated_ = cost != nullptr;
}

Vector Agent::Act(ConstVectorRef observation, double budget_seconds) {
  RequireFinite("observation", observation, problem().observations.size());
  Require(budget_seconds >= 0, "the budget is {} seconds; it must not be negative", budget_seconds);
  if (episode_ == 0) BeginEpisode();
  if (problem().period > 0) learner_.LearnInBackground(), Refine();
  Vector control = pilot_->Act(observation, learner_, *explorer_,
                               {nullptr, {}, *planner_, options_.seed, episode_}, budget_seconds);
  learner_.Limit(control);
  return control;
}

void Agent::SetReference(Matrix rows, CostPtr cost) {
  if (episode_ == 0) BeginEpisode();
  learner_.SetReference(std::move(rows), std::move(cost));
}

const PlanSummary& Agent::last_plan() const { return pilot_->summary(); }
AgentPlan Agent::plan() const { return pilot_->Describe(*world(), *planner_); }

void Agent::Observe(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next,
                    const Feedback& feedback) {
  const Transition step{observation, control, next, 0, feedback.reward, feedback.terminated};
  if (episode_ == 0) {
    learner_.Check(step);
    BeginEpisode();
  }
  learner_.Observe(step);
  pilot_->Observe(step);
}

void Agent::Observe(const Transition& step) {
  Observe(step.x, step.u, step.next,
          cost_is_stated_ ? Feedback{} : Feedback{step.reward, step.terminated});
}

void Agent::Refine() {
  if (learner_.Refine()) FitPlanner();
}

void Agent::SetModel(Model model) {
  learner_.SetModel(std::move(model));
  explorer_->Reset(world(), episode_);
}

std::vector<Choice> Agent::Choices() const {
  std::vector<Choice> choices = model().Choices();
  choices.push_back(world()->CriticChoice());
  choices.push_back({"horizon", Value(options_.planner.horizon), horizon_reason_,
                     world()->policy() ? "agent.value_horizon" : "planner.horizon"});
  return choices;
}

}  // namespace knr
