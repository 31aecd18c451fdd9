#include "knr/agent/learner.h"

#include <algorithm>
#include <ranges>

#include "core/require.h"
#include "learner_state.h"

namespace knr {

Learner::Learner(Problem problem, const AgentOptions& options)
    : state_(State(std::move(problem), Validated("", options))) {}
Learner::Learner(const Learner& other) = default;
Learner::Learner(Learner&& other) noexcept = default;
Learner& Learner::operator=(const Learner& other) = default;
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

void Learner::BeginEpisode(CostPtr cost) {
  if (cost && cost != state_->world->problem().cost) {
    state_->Edit().SetCost(cost);
    state_->problem.cost = std::move(cost);
  }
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
  std::optional<Experience> whole = state_->recent.Add(step);
  state_->watch.Add(step, std::exchange(state_->starts_episode, false));
  if (whole) state_->estimator.Add(state_->world->model(), *whole);
  if (!whole || state_->frozen) return;
  state_->holds_back ? state_->held_back.push_back(std::move(*whole))
                     : state_->Learn(std::move(*whole));
}

bool Learner::Refine() {
  const bool waits = !held_control().empty() || (state_->holds_back && time() > 0);
  if (waits || state_->frozen || warming_up()) return false;
  const bool refitted = state_->Edit().Refine();
  // A critic is worth learning again for a new finding, but not for each better estimate of the
  // noise.
  const LearnedWorld& world = *state_->world;
  if (world.policy() && std::ranges::max(world.model().noise().sensor) > 0) state_->watch.Close();
  if (!state_->watch.is_open()) state_->start = nullptr;
  return (state_->watch.ReviewIsDue() && Review()) || refitted;
}

void Learner::EndEpisode() {
  for (const Experience& step : std::exchange(state_->held_back, {})) state_->Learn(step);
  state_->Take(state_->screen.Flush(state_->world->model()));
  if (state_->world->holds_steps_out()) state_->Edit().JudgeHeldOutSteps();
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
