#include "knr/agent/learner.h"

#include <algorithm>
#include <ranges>

#include "background.h"
#include "core/require.h"
#include "knr/core/tracking.h"
#include "learner_state.h"

namespace knr {

Learner::Learner(Problem problem, const AgentOptions& options)
    : state_(State(std::move(problem), Validated("", options))) {}
Learner::Learner(const Learner& other) : state_(other.state_) {
  if (other.background_) Become(other.background_->Finished());
}
Learner::Learner(Learner&& other) noexcept = default;
Learner& Learner::operator=(const Learner& other) { return *this = Learner(other); }
Learner& Learner::operator=(Learner&& other) noexcept = default;
Learner::~Learner() = default;

WorldModelPtr Learner::world() const { return state_->world; }
bool Learner::warming_up() const { return !state_->frozen && state_->world->warming_up(); }
int Learner::time() const { return state_->recent.time(); }
const Vector& Learner::held_control() const { return state_->recent.held_control(); }

Vector Learner::PlanningState(ConstVectorRef observation) const {
  const size_t limited = state_->world->problem().max_change.size();
  Vector state = state_->estimator.StateAt(observation);
  if (state.empty()) state = Concatenated({observation, state_->recent.memory()});
  state.append_range(ConstVectorRef(state_->recent.last_control()).first(limited));
  return state;
}

void Learner::Limit(VectorRef control) const {
  const Problem& problem = state_->world->problem();
  for (const auto& [u, last, most] :
       std::views::zip(control, state_->recent.last_control(), problem.max_change)) {
    u = std::clamp(u, last - most, last + most);
  }
  problem.controls.Project(control);
}

void Learner::CheckCost(ConstVectorRef observation) {
  constexpr int kTries = 64;
  const Problem& problem = state_->world->problem();
  if (!problem.cost || problem.cost == state_->checked_cost) return;
  Random random(0);
  Scratch scratch;
  Vector x(std::from_range, observation);
  for (int tried = 0;
       !std::isfinite(problem.cost->Running({x, problem.controls.Sample(random), x}, scratch));
       ++tried) {
    Require(tried < kTries,
            "the reward, or cost, is not a finite number at this state or at any of {} others",
            kTries);
    x = problem.observations.Sample(random);
  }
  state_->checked_cost = problem.cost;
}

void Learner::SetCost(CostPtr cost) {
  if (cost == state_->world->problem().cost) return;
  state_->Edit().SetCost(cost);
  state_->problem.cost = std::move(cost);
}

void Learner::SetReference(Matrix rows, CostPtr cost) {
  const auto* tracking = dynamic_cast<const TrackingCost*>(state_->problem.cost.get());
  if (!cost && tracking) cost = tracking->inner();
  Require(!state_->world->policy(), "this agent has a critic, which cannot follow a reference");
  SetCost(std::make_shared<TrackingCost>(std::move(cost), std::move(rows),
                                         state_->recent.system_time()));
  state_->reference_was_set = true;
}

void Learner::EndPlansAfter(int steps) {
  const int now = state_->recent.system_time(), last = state_->problem.steps;
  const int end = now + steps * state_->world->model().repeat();
  SetCost(EndingAt(state_->world->problem().cost, now < last ? std::min(end, last) : end));
}

void Learner::BeginEpisode(CostPtr cost) {
  const auto* tracking = dynamic_cast<const TrackingCost*>(state_->problem.cost.get());
  if (!cost && tracking && state_->reference_was_set)
    cost = Tracking(tracking->inner(), Matrix(AsRow(tracking->row(kMaxSteps))));
  if (cost) SetCost(std::move(cost));
  state_->reference_was_set = false;
  EndEpisode();
  state_->ForgetEpisode();
  Refine();
}

void Learner::Check(const Transition& step) const {
  const Problem& problem = state_->world->problem();
  RequireFinite("observation", step.x, problem.observations.size());
  RequireFinite("control", step.u, problem.controls.size());
  RequireFinite("next observation", step.next, problem.observations.size());
  Require(std::abs(step.reward) < 1e30 || (problem.cost && std::isnan(step.reward)),
          "reward is {}; it must be a finite number", step.reward);
}

void Learner::Observe(const Transition& step) {
  Check(step);
  if (background_) background_->Add(step);
  std::optional<Experience> whole = state_->recent.Add(step);
  state_->watch.Add(step, std::exchange(state_->starts_episode, false));
  if (whole) state_->estimator.Add(state_->world->model(), *whole);
  if (!whole || state_->frozen || state_->follows) return;
  state_->holds_back ? state_->held_back.push_back(std::move(*whole))
                     : state_->Learn(std::move(*whole));
}

bool Learner::Refine() {
  if (background_) {
    std::optional<Learner> newer = background_->TakeFollower();
    if (newer) Become(std::move(*newer));
    return newer.has_value();
  }
  const bool waits = !held_control().empty() || (state_->holds_back && time() > 0);
  if (waits || state_->frozen || state_->follows || warming_up()) return false;
  const bool refitted = state_->Edit().Refine();
  // A critic is worth learning again for a new finding, but not for each better estimate of the
  // noise.
  const LearnedWorld& world = *state_->world;
  if (world.policy() && world.model().findings().noise.has_sensor_noise()) state_->watch.Close();
  if (!state_->watch.is_open()) state_->start = nullptr;
  return (state_->watch.ReviewIsDue() && Review()) || refitted;
}

void Learner::EndEpisode() {
  if (background_) Become(std::exchange(background_, nullptr)->Finished());
  for (const Experience& step : std::exchange(state_->held_back, {})) state_->Learn(step);
  state_->Take(state_->screen.Flush(state_->world->model()));
  if (state_->world->holds_steps_out()) state_->Edit().JudgeHeldOutSteps();
}

void Learner::LearnInBackground() {
  if (background_ || state_->frozen) return;
  auto background = std::make_unique<Background>(*this);
  Become(Follower());
  background_ = std::move(background);
}

Learner Learner::Follower() const {
  Learner follower = *this;
  follower.state_->follows = true;
  follower.state_->watch.Close();
  follower.state_->Edit();  // the copy is made on this thread
  return follower;
}

void Learner::Become(Learner other) {
  State& state = *other.state_;
  other.SetCost(state_->world->problem().cost);
  state.checked_cost = state_->checked_cost;
  state.reference_was_set = state_->reference_was_set;
  state_->TakeWorldOf(state);
  state_ = std::move(other.state_);
}

void Learner::Freeze() {
  state_->watch.Close();
  BeginEpisode();
  state_->Edit().StopExploring();
  state_->frozen = true;
}

void Learner::AddEpisode(ConstMatrixRef observations, ConstMatrixRef controls,
                         ConstVectorRef rewards, bool terminated) {
  const int steps = controls.rows;
  Require(observations.rows == steps + 1,
          "there are {} observations for {} controls; there must be one more", observations.rows,
          steps);
  Require(rewards.empty() || std::ssize(rewards) == steps, "there are {} rewards for {} controls",
          rewards.size(), steps);
  const auto step = [&](int t) -> Transition {
    return {observations[t],
            controls[t],
            observations[t + 1],
            t,
            rewards.empty() ? std::nan("") : rewards[t],
            terminated && t + 1 == steps};
  };
  for (int t = 0; t < steps; ++t) Check(step(t));
  EndEpisode();
  state_->ForgetEpisode();
  for (int t = 0; t < steps; ++t) Observe(step(t));
  EndEpisode();
  state_->ForgetEpisode();
}

}  // namespace knr
