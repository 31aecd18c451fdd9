#include "knr/agent/learner.h"

#include <algorithm>
#include <ranges>

#include "core/require.h"
#include "first_steps.h"
#include "learned_world.h"
#include "observation_screen.h"

namespace knr {

struct Learner::State {
  State(Problem problem, const AgentOptions& options)
      : world(std::make_shared<LearnedWorld>(std::move(problem), options)),
        holds_back(options.update == Update::kEpisode),
        recent(NoSteps()) {}

  RecentSteps NoSteps() const {
    return {world->problem(), world->model().history(), world->model().repeat()};
  }

  // The world model, to be changed. One that was handed out and is still held is left as it is.
  LearnedWorld& Edit() {
    if (world.use_count() > 1) world = std::make_shared<LearnedWorld>(*world);
    world->set_revision(++revision);
    return *world;
  }

  void Learn(Experience step) { Take(screen.Add(std::move(step), world->model())); }

  void Take(const ObservationScreen::Verdict& verdict) {
    if (verdict.glitches > 0) Edit().CountGlitches(verdict.glitches);
    for (const Experience& step : verdict.steps) {
      if (std::shared_ptr<LearnedWorld> mended = first_steps.Add(step, *world)) {
        Edit() = std::move(*mended);  // in place, since callers may refer to its model
        world->set_revision(++revision);
      } else {
        Edit().Add(step);
      }
    }
  }

  std::shared_ptr<LearnedWorld> world;
  std::int64_t revision = 0;
  CostPtr checked_cost = nullptr;
  bool holds_back, frozen = false;
  RecentSteps recent;
  std::vector<Experience> held_back = {};
  ObservationScreen screen = {};
  FirstSteps first_steps = {};
};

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
  return Concatenated({observation, state_->recent.memory(),
                       ConstVectorRef(state_->recent.last_control()).first(limited)});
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
  if (cost && cost != state_->world->problem().cost) state_->Edit().SetCost(std::move(cost));
  EndEpisode();
  state_->recent = state_->NoSteps();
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
  if (!whole || state_->frozen) return;
  state_->holds_back ? state_->held_back.push_back(std::move(*whole))
                     : state_->Learn(std::move(*whole));
}

bool Learner::Refine() {
  const bool waits = !held_control().empty() || (state_->holds_back && time() > 0);
  return !waits && !state_->frozen && !warming_up() && state_->Edit().Refine();
}

void Learner::EndEpisode() {
  for (const Experience& step : std::exchange(state_->held_back, {})) state_->Learn(step);
  state_->Take(state_->screen.Flush(state_->world->model()));
  if (state_->world->holds_steps_out()) state_->Edit().JudgeHeldOutSteps();
}

void Learner::Freeze() {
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
  state_->recent = state_->NoSteps();
  for (int t = 0; t < steps; ++t) Observe(step(t));
  EndEpisode();
  state_->recent = state_->NoSteps();
}

void Learner::SetModel(Model model) {
  const Model& own = state_->world->model();
  RequireModelFits(model, state_->world->problem());
  Require(model.history().steps() == own.history().steps(),
          "the model has model.history = {}, and the agent {}", model.history().steps(),
          own.history().steps());
  Require(model.repeat() == own.repeat(), "the model has model.repeat = {}, and the agent {}",
          model.repeat(), own.repeat());
  state_->Edit().SetModel(std::move(model));
  if (state_->first_steps.started()) state_->first_steps.Close();
}

void Learner::Save(Record& record) const {
  if (state_->screen.holds_a_step() ||
      state_->world->holds_steps_out()) {  // a loaded learner starts a new episode
    Learner ended = *this;
    ended.EndEpisode();
    return ended.Save(record);
  }
  state_->world->Save(record);
  Matrix rows;
  for (const Experience& step : state_->held_back) rows.AppendRow(step.Row());
  record.Set("held_back", rows);
}

void Learner::Restore(const Record& record, const Prior& code) {
  SetModel(Model::Load(record.GetChild("model"), code));
  state_->Edit().Restore(record);
  if (!warming_up()) state_->first_steps.Close();
  const History& history = state_->world->model().history();
  const Matrix& rows = record.GetMatrix("held_back");
  Require(rows.rows() == 0 || rows.cols() == history.Inputs().size() + history.observations() + 3,
          "the saved transitions do not fit");
  for (int i = 0; i < rows.rows(); ++i) {
    state_->held_back.push_back(Experience::FromRow(rows[i], history));
  }
}

}  // namespace knr
