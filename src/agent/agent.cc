#include "knr/agent/agent.h"

#include <algorithm>

#include "knr/agent/lookahead.h"
#include "knr/core/internal/require.h"
#include "knr/core/random.h"
#include "knr/model/standardize.h"

namespace knr {
namespace {

// A horizon in the options overrides the problem's. If neither has one, the agent finds its own.
Problem Checked(Problem problem, const AgentOptions& options) {
  problem.Validate();
  problem.horizon = options.Horizon(problem.horizon);
  return problem;
}

Problem WithFeatures(Problem problem, FeaturePtr features) {
  if (!features) Fail("features is null");
  problem.prior = {.features = std::move(features), .nominal = problem.prior.nominal};
  return problem;
}

Vector Joined(std::initializer_list<ConstVectorRef> parts) {
  Vector joined;
  for (const ConstVectorRef part : parts) joined.insert(joined.end(), part.begin(), part.end());
  return joined;
}

}  // namespace

Agent::Agent(Problem problem, const AgentOptions& options, PlannerFactory make_planner)
    : problem_(Checked(std::move(problem), Validated("", options))),
      options_(options),
      model_(problem_.observations, problem_.controls, problem_.prior, options_.model,
             DeriveSeed(options_.seed, "model")),
      outcomes_(problem_, model_.history(), options_),
      make_planner_(std::move(make_planner)) {
  if (options_.value) {
    value_.emplace(JoinSpaces(problem_.observations, model_.history().space()),
                   std::pow(options_.discount, model_.repeat()),
                   DeriveSeed(options_.seed, "value"));
  }
  ForgetRecentSteps();
  ChooseHorizon();
}

Agent::Agent(Problem problem, FeaturePtr features, const AgentOptions& options)
    : Agent(WithFeatures(std::move(problem), std::move(features)), options) {}

bool Agent::hallucinates() const {
  return options_.exploration == Exploration::kOptimistic &&
         options_.optimism == Optimism::kHallucinated;
}

bool Agent::warming_up() const {
  return !model_.fixed() && model_.transitions() < options_.random_steps;
}

int Agent::WantedHorizon() const {
  if (problem_.horizon > 0) return problem_.horizon;
  // An oscillation's period is 2π timescales, and a plan must see more than one to pump it up.
  double steps = std::max(10 * model_.Timescale(), 30.0 / model_.repeat());
  if (outcomes_.SurvivalPays()) {
    // A slow drift towards the edge must be seen from further off. But once errors have grown some
    // hundredfold every plan falls over, and comparing them tells nothing.
    constexpr double kMostGrowth = 5;
    steps = std::clamp(kMostGrowth / std::max(model_.GrowthRate(), 1e-9), 15.0 / model_.repeat(),
                       2 * steps);
  }
  steps = std::min(steps, 120.0) / (value_ ? 3 : 1);
  return 5 * static_cast<int>(std::lround(std::max(steps / 5, 1.0)));
}

void Agent::ChooseHorizon() {
  options_.planner.horizon = WantedHorizon();
  if (planner_ && planner_->options().horizon == options_.planner.horizon) return;
  const int etas = hallucinates() ? problem_.observations.size() : 0;
  std::unique_ptr<Planner> planner = make_planner_(
      JoinSpaces(problem_.controls, {Vector(etas, -1), Vector(etas, 1)}), options_.planner);
  if (!planner) Fail("the planner's factory returned null");
  planner->Reset(DeriveSeed(options_.seed, "planner", episode_));
  if (planner_) planner->SetControls(planner_->controls());
  planner_ = std::move(planner);
}

void Agent::ForgetRecentSteps() {
  memory_ = model_.history().Empty();
  last_control_ = problem_.controls.Rest();
  time_ = 0;
  hold_ = {};
}

void Agent::BeginEpisode(CostPtr cost) {
  if (cost) {
    Require(problem_.cost != nullptr, "this agent learns its reward, so it takes no cost");
    Problem changed = problem_;
    changed.cost = std::move(cost);
    changed.Validate();
    problem_ = std::move(changed);
  }
  EndEpisode();
  ForgetRecentSteps();
  Refine();
  ++episode_;
  ChooseHorizon();
  planner_->Reset(DeriveSeed(options_.seed, "planner", episode_));
  dynamics_ = nullptr;
}

void Agent::EndEpisode() {
  const Matrix rows = std::exchange(held_back_, {});
  for (int i = 0; i < rows.rows(); ++i) Learn(rows[i]);
}

void Agent::Refine() {
  if (warming_up() || (options_.update == Update::kEpisode && time_ > 0)) return;
  if (hold_.steps > 0) return;
  outcomes_.Refine();
  if (value_) value_->Refine();
  stale_ = true;
  if (!model_.RefitDue()) return;
  model_.Refit();
  ChooseHorizon();
}

Vector Agent::Act(ConstVectorRef observation, double budget_seconds) {
  RequireFinite("observation", observation, problem_.observations.size());
  Require(budget_seconds >= 0, "the budget is {} seconds; it must not be negative", budget_seconds);
  if (episode_ == 0) BeginEpisode();
  if (hold_.steps > 0) return hold_.control;
  planner_->SetBudget(budget_seconds);
  Vector control;
  if (warming_up() && problem_.initial_policy) {
    control = problem_.initial_policy(observation);
    RequireFinite("the initial policy's control", control, problem_.controls.size());
  } else if (warming_up() || options_.exploration == Exploration::kRandom) {
    Random random(DeriveSeed(options_.seed, "random controls", episode_), "", time_);
    control = problem_.controls.Sample(random);
  } else {
    control = Explore(observation, std::isfinite(budget_seconds));
  }
  for (size_t j = 0; j < problem_.max_change.size(); ++j) {
    const double most = problem_.max_change[j];
    control[j] = std::clamp(control[j], last_control_[j] - most, last_control_[j] + most);
  }
  problem_.controls.Project(control);
  return control;
}

Vector Agent::Explore(ConstVectorRef observation, bool hurried) {
  const Vector state = Joined(
      {observation, memory_, ConstVectorRef(last_control_).first(problem_.max_change.size())});
  if (!dynamics_ || dynamics_->features() != model_.features() ||
      (!hurried && OffsetIsSpent(state))) {
    DrawOffset();
    if (options_.exploration == Exploration::kOptimistic && !hallucinates())
      ChooseOptimisticOffset(state);
  }
  if (stale_) UpdateDynamics();
  last_plan_ = Plan(state);
  return Joined({planner_->controls()[0].first(problem_.controls.size())});
}

PlanSummary Agent::Plan(ConstVectorRef state) {
  // A system that runs past its episode's length is taken to have no end.
  // So does one with a value, which stands for all that follows a plan.
  const int steps = HeldSteps(problem_.steps, model_.repeat());
  const int end = time_ < steps && !value_ ? steps : Planner::kNoEnd;
  return planner_->Plan(*planned_dynamics_, *planned_cost_, state, time_, end);
}

void Agent::RequireStep(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next,
                        const Feedback& feedback) const {
  RequireFinite("observation", observation, problem_.observations.size());
  RequireFinite("control", control, problem_.controls.size());
  RequireFinite("next observation", next, problem_.observations.size());
  Require(std::abs(feedback.reward) < 1e30 || (problem_.cost && std::isnan(feedback.reward)),
          "reward is {}; it must be a finite number", feedback.reward);
}

void Agent::Observe(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next,
                    const Feedback& feedback) {
  RequireStep(observation, control, next, feedback);
  if (episode_ == 0) BeginEpisode();
  if (hold_.steps++ == 0) {
    hold_.start = Joined({observation});
    hold_.mean_control = Joined({control});
  }
  hold_.control = Joined({control});
  for (size_t j = 0; j < control.size(); ++j) {
    hold_.mean_control[j] += (control[j] - hold_.mean_control[j]) / hold_.steps;
  }
  hold_.reward += feedback.reward;
  if (hold_.steps < model_.repeat() && !feedback.terminated) return;
  const Hold hold = std::exchange(hold_, {});
  Advance(hold.start, hold.mean_control, next, {hold.reward, feedback.terminated},
          hold.steps == model_.repeat());
}

void Agent::Advance(ConstVectorRef observation, ConstVectorRef control, ConstVectorRef next,
                    const Feedback& feedback, bool complete) {
  // A step that termination cut short has the time −1, and so teaches no dynamics.
  const Vector row =
      Joined({observation, control, memory_, next,
              Vector{feedback.reward, feedback.terminated ? 1.0 : 0.0, complete ? time_ : -1.0}});
  if (options_.update == Update::kEpisode) {
    held_back_.AppendRow(row);
  } else {
    Learn(row);
  }
  const Vector memory = memory_;
  model_.history().Advance(memory.data(), observation.data(), control.data(), next.data(),
                           memory_.data());
  last_control_.assign(control.begin(), control.end());
  ++time_;
}

void Agent::Learn(ConstVectorRef row) {
  const size_t n = problem_.observations.size(), inputs = row.size() - n - 3;
  const ConstVectorRef z = row.first(inputs), next = row.subspan(inputs, n), rest = row.last(3);
  // The first steps of an episode have a memory that is made up.
  const bool whole = rest[2] >= model_.history().steps();
  if (whole) model_.Add(z.first(n), z.subspan(n), next);
  outcomes_.Add(z, whole, next, {rest[0], rest[1] != 0});
  if (value_) {
    const ConstVectorRef x = z.first(n), u = z.subspan(n, problem_.controls.size()),
                         memory = z.last(model_.history().size());
    Vector after = Joined({next, memory});
    model_.history().Advance(memory.data(), x.data(), u.data(), next.data(), after.data() + n);
    Scratch scratch;
    const CostPtr cost = Repeated(problem_.cost, model_.repeat(), problem_.observations.angles);
    const double reward =
        cost ? -cost->Running({x, u, next, std::max(0, static_cast<int>(rest[2]))}, scratch)
             : rest[0];
    const bool ended = rest[1] != 0 || (cost && cost->Survival(next, scratch) < 0.5);
    if (std::isfinite(reward)) value_->Add(Joined({x, memory}), reward, after, ended);
  }
  // Whoever does not call Refine still gets features on the scale of the data.
  if (!warming_up()) model_.KeepScale();
  stale_ = true;
}

void Agent::AddEpisode(ConstMatrixRef observations, ConstMatrixRef controls, ConstVectorRef rewards,
                       bool terminated) {
  const int steps = controls.rows;
  Require(observations.rows == steps + 1,
          "there are {} observations for {} controls; there must be one more", observations.rows,
          steps);
  Require(rewards.empty() || std::ssize(rewards) == steps, "there are {} rewards for {} controls",
          rewards.size(), steps);
  const auto feedback = [&](int t) {
    return Feedback{rewards.empty() ? Feedback().reward : rewards[t], terminated && t + 1 == steps};
  };
  for (int t = 0; t < steps; ++t)
    RequireStep(observations[t], controls[t], observations[t + 1], feedback(t));
  // Counted as a running episode meanwhile, so that Observe begins none.
  const int episode = std::exchange(episode_, 1);
  ForgetRecentSteps();
  for (int t = 0; t < steps; ++t)
    Observe(observations[t], controls[t], observations[t + 1], feedback(t));
  EndEpisode();
  ForgetRecentSteps();
  episode_ = episode;
}

void Agent::SetModel(Model model) {
  RequireModelFits(model, problem_);
  Require(model.history().steps() == options_.model.history,
          "the model has model.history = {}, and the agent {}", model.history().steps(),
          options_.model.history);
  Require(model.repeat() == options_.model.repeat,
          "the model has model.repeat = {}, and the agent {}", model.repeat(),
          options_.model.repeat);
  model_ = std::move(model);
  dynamics_ = nullptr;
}

}  // namespace knr
