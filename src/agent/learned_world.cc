#include "learned_world.h"

#include <algorithm>
#include <atomic>

#include "core/require.h"
#include "horizon.h"
#include "knr/agent/lookahead.h"
#include "knr/core/tracking.h"

namespace knr {
namespace {

// A plan values survival, and compares termination with going on, over about this many steps.
constexpr double kStepsAhead = 50;

// A critic knows nothing of these, so the short plans that it ends would not do.
bool NeedsLongPlans(const Problem& problem) {
  return problem.is_guarded() || dynamic_cast<const TrackingCost*>(problem.cost.get()) != nullptr;
}

// A horizon in the options overrides the problem's. If neither has one, the agent finds its own.
Problem Checked(Problem problem, const AgentOptions& options) {
  problem.Validate();
  Require(!options.value || !NeedsLongPlans(problem),
          "agent.value asks for a critic, which cannot serve limits, a fallback or a reference");
  problem.horizon = options.Horizon(problem.horizon);
  return problem;
}

// That of Learner::PlanningState.
Space PlanningSpace(const Problem& problem, const History& history) {
  const Space states = JoinSpaces(problem.observations, history.space());
  return problem.max_change.empty() ? states : JoinSpaces(states, problem.controls);
}

}  // namespace

LearnedWorld::LearnedWorld(Problem problem, const AgentOptions& options)
    : problem_(Checked(std::move(problem), options)),
      options_(options),
      model_(problem_.observations, problem_.controls, problem_.prior, options.model,
             DeriveSeed(options.seed, "model")),
      reward_(problem_, model_.history(), options),
      termination_(problem_.observations, DeriveSeed(options.seed, "termination")),
      novelty_(problem_.observations, DeriveSeed(options.seed, "novelty")),
      replay_(PlanningSpace(problem_, model_.history()).size(), problem_.controls.size()),
      trust_(problem_.observations) {}

void LearnedWorld::Revise() {
  static std::atomic<std::int64_t> last = 0;
  revision_ = ++last;
}

void LearnedWorld::SetCost(CostPtr cost) {
  Require(problem_.cost != nullptr, "this agent learns its reward, so it takes no cost");
  Problem changed = problem_;
  changed.cost = std::move(cost);
  changed.Validate();
  problem_ = std::move(changed);
}

void LearnedWorld::Add(const Experience& step) {
  constexpr int kFirstJudged = 100;  // a model of fewer steps is known to be poor
  if (!trust_.is_open() && replay_.size() >= kFirstJudged) {
    trust_.Open({ForPlanning(model_.MeanDynamics()), MakeLearnedCost(RewardParts(0))},
                problem_.cost != nullptr, StepsToJudge(*this), replay_);
  }
  if (step.IsWhole(model_.history())) AddToModel(step);
  const std::int64_t doubts = reward_.outliers();
  AddOutcome(step);
  if (KeepsReplay() && (problem_.cost || reward_.outliers() <= doubts)) AddToReplay(step);
  if (trust_.is_open() && trust_.HasEnough(replay_)) JudgeHeldOutSteps();
  // Whoever does not call Refine still gets features on the scale of the data.
  if (!warming_up()) model_.KeepScale();
}

void LearnedWorld::AddToModel(const Experience& step) {
  const Vector residuals = model_.posterior().residuals();
  model_.Add(step.x, Concatenated({step.u, step.memory}), step.next);
  // Networks are for contacts, whose surprises never end. A model of noisy sensors was fitted to
  // smoothed states, so each filtered one would be a surprise.
  if (critic_ || model_.trained() || model_.fixed() || model_.findings().noise.has_sensor_noise())
    return;
  const int since = change_watch_.Add(model_, residuals);
  if (since == 0) return;
  ++changes_;
  model_.KeepLast(since);
  replay_ = {PlanningSpace(problem_, model_.history()).size(), problem_.controls.size()};
  trust_ = Trust(problem_.observations);
  inherited_rows_ = 0;
}

bool LearnedWorld::warming_up() const {
  if (model_.fixed() || changes_ > 0) return false;
  int steps = options_.random_steps;
  // Enough to sweep each control to both sides and back.
  for (int k = 0; k < std::ssize(problem_.max_change) && steps > 0 && !problem_.initial_policy; ++k)
    steps = std::max(steps, 4 * RampSteps(problem_, k));
  return model_.transitions() < steps;
}

bool LearnedWorld::KeepsReplay() const {
  return options_.value ||
         (options_.value_after > 0 && !model_.fixed() && !NeedsLongPlans(problem_));
}

void LearnedWorld::JudgeHeldOutSteps() { trust_.Close(replay_, kStepsAhead); }

void LearnedWorld::AddOutcome(const Experience& step) {
  const bool has_reward = !std::isnan(step.reward);
  termination_.Add(step.next, step.terminated, has_reward ? step.reward : 0);
  if (step.terminated) {
    RefitTermination();  // the episode is over, so there is time
  } else if (has_reward) {
    reward_.Add(step, NothingPays());
    if (NeedsNovelty()) novelty_.Add(step.next);
  }
}

void LearnedWorld::RefitTermination() {
  termination_.BoundRewards(std::max(std::abs(reward().least()), std::abs(reward().most())));
  if (!critic_) termination_.Refit(reward().Mean() > 0);
}

std::int64_t LearnedWorld::outliers() const {
  return glitches_ + model_.outliers() + reward_.outliers() + (termination_.has_outlier() ? 1 : 0);
}

void LearnedWorld::AddToReplay(const Experience& step) {
  Vector x = Concatenated({step.x, step.memory}), next = Concatenated({step.next, step.memory});
  model_.history().Advance(step.memory.data(), step.x.data(), step.u.data(), step.next.data(),
                           next.data() + step.next.size());
  if (!problem_.max_change.empty()) {
    x.append_range(step.last_control);
    next.append_range(step.u);
  }
  Transition whole{x, step.u, next, std::max(0, step.time), step.reward, step.terminated};
  if (const CostPtr cost = GivenCost()) {
    Scratch scratch;
    whole.reward = -cost->Running(whole, scratch);
    whole.terminated |= cost->uses().termination && cost->Survival(next, scratch) < 0.5;
  }
  if (std::abs(whole.reward) < 1e30) replay_.Add(whole);
}

bool LearnedWorld::Refine() {
  if (!critic_ && termination_.RefitDue()) RefitTermination();
  reward_.Refine();
  const bool refits = model_.RefitDue(), starts = !critic_ && WantsCritic();
  // A network's errors away from its data are sudden, and no margin would cover them.
  if (refits) model_.Refit(!problem_.is_guarded());
  // A critic needs thousands of steps more. A network gains from those and fixed features hardly
  // do, so it may start a little behind.
  constexpr double kNetworkBar = 1.5;
  if (starts || (refits && critic_)) model_.TryNetwork(kNetworkBar);
  if (starts) MakeCritic();
  if (critic_ && critic_->TrainingIsDue(replay_)) critic_->Train(CriticContext());
  return refits || starts;
}

bool LearnedWorld::WantsCritic() const {
  constexpr int kLeastSteps = 100;
  if (options_.value) return replay_.size() >= kLeastSteps + inherited_rows_;
  if (!KeepsReplay() || replay_.size() < options_.value_after || !trust_.LongPlansFail() ||
      NeedsNovelty())
    return false;
  // If only survival counts, an episode that has outlived all others may be the first success.
  const auto outlived = [&](int row) {
    return replay_[row].time < replay_[replay_.size() - 1].time;
  };
  return WhatIsAtStake() != ValueLearner::Stakes::kNothingToGain ||
         !std::ranges::all_of(replay_.terminations(), outlived);
}

ValueLearner::Stakes LearnedWorld::WhatIsAtStake() const {
  using enum ValueLearner::Stakes;
  constexpr double kLeastGain = 0.25;  // of the best reward over the mean one
  const double mean = reward().Mean();
  if (!HasTerminated() || mean <= 0) return kNothingToLose;
  return reward().most() > (1 + kLeastGain) * mean ? kBoth : kNothingToGain;
}

void LearnedWorld::MakeCritic() {
  critic_reason_ = trust_.Reason();
  critic_step_ = replay_.size();
  critic_.emplace(problem_, PlanningSpace(problem_, model_.history()), replay_, options_);
  reward_.StopFitting();
  inherited_value_ = nullptr;
}

ValueLearner::Context LearnedWorld::CriticContext() const {
  // The odds of imagining one more step. Those of a poor model still teach what controls do.
  constexpr int kLeastOdds = 2, kMostOdds = 8;
  const int near = trust_.verdict() ? trust_.verdict()->near_steps : 0;
  const double odds = std::clamp(2 * near, kLeastOdds, kMostOdds);
  return {model_,
          replay_,
          ForPlanning(model_.MeanDynamics()),
          GivenCost(),
          {reward().least(), reward().most()},
          HasTerminated() ? std::array{termination_.least_reward(), termination_.most_reward()}
                          : std::array{0.0, 0.0},
          odds / (odds + 1),
          WhatIsAtStake()};
}

Choice LearnedWorld::CriticChoice() const {
  if (options_.value) return {"critic", Value(true), "An option asks for one.", "agent.value"};
  std::string reason = std::format("None so far. {}", trust_.Reason());
  if (critic_) {
    reason = std::format("It started at that step. {}", critic_reason_);
  } else if (!KeepsReplay()) {
    reason = model_.fixed() ? "None: the prior fixes the model."
             : NeedsLongPlans(problem_)
                 ? "None: limits, a fallback and a reference need long plans."
                 : "An option rules one out.";
  }
  return {"critic", Value(critic_step_), reason, "agent.value_after"};
}

CostPtr LearnedWorld::GivenCost() const {
  return Repeated(problem_.cost, model_.repeat(), problem_.observations.angles);
}

bool LearnedWorld::NothingPays() const {
  return NeedsNovelty() && (!termination_.prediction() ||
                            termination_.most_reward() <= kStepsAhead * reward().Mean());
}

CostParts LearnedWorld::RewardParts(std::uint64_t seed) const {
  if (critic_) {
    CostParts parts = critic_->cost_parts();
    parts.given = GivenCost();
    parts.termination.reset();
    parts.reads_termination = false;
    return parts;
  }
  CostParts parts{problem_.observations.size(), problem_.controls.size(), model_.history().size(),
                  GivenCost()};
  if (!parts.given) reward().Describe(seed, parts);
  return parts;
}

CostPtr LearnedWorld::MakeCost(bool explores, std::uint64_t seed) const {
  const CostPtr given = GivenCost();
  if (critic_) {
    CostParts parts = critic_->cost_parts();
    parts.given = given;
    return WithTerminalValue(MakeLearnedCost(std::move(parts)), value());
  }
  const double first = reward().first(), width = reward().width();
  CostParts parts = RewardParts(seed);
  if (termination_.prediction() && !(given && given->uses().termination)) {
    parts.termination = termination_.prediction();
    if (!given) {  // a given cost holds for the last step too
      parts.least_final = termination_.least_reward();
      parts.most_final = termination_.most_reward();
      constexpr double kHope = 1.3;  // more than the penalty, so that such an end is worth a try
      const bool doubts = parts.termination->outputs() > TerminationModel::kOutputs;
      if (explores && doubts && !SurvivalPays()) parts.hope = -kHope * parts.most_final;
    }
    parts.reads_termination =
        !given && (width > 0 || parts.least_final != first || parts.most_final != first);
    // If only survival counts, nothing else would keep the system from drifting to the edge.
    if (SurvivalPays() && reward().IgnoresState()) {
      parts.caution = 0.8 * reward().Mean();
      parts.reads_termination = true;
    }
    // A terminal value already counts what survival earns.
    if (!value()) parts.survival_value = kStepsAhead * std::max(0.0, reward().Mean());
  }
  if (explores && NeedsNovelty()) {
    // At first the bonus must outweigh the control cost, or the agent never moves. Once a
    // termination has paid, it need only lead away from where the chance of one is nil, but locally
    // greatest.
    const double unit = width > 0 ? width : first != 0 ? std::abs(first) : 1;
    parts.novelty = novelty_.Draws(DeriveSeed(seed, "novelty"));
    parts.novelty_bonus = (NothingPays() ? 100 : 0.03) * unit;
  }
  const bool adds_nothing = given && !parts.termination && !parts.novelty;
  return WithTerminalValue(adds_nothing ? given : MakeLearnedCost(std::move(parts)), value());
}

}  // namespace knr
