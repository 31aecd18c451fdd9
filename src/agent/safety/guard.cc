#include "guard.h"

#include <ranges>

#include "core/require.h"
namespace knr {

Guard::Guard(const Problem& problem)
    : problem_(problem),
      dither_(problem.controls),
      record_(problem.observations.size()),
      planner_(problem),
      applied_(problem.controls.size()) {}

void Guard::BeginEpisode(std::uint64_t seed) {
  fallback_ = problem_.fallback ? problem_.fallback : problem_.initial_policy;
  dither_.Reset(seed);
  record_.BeginEpisode();
  planner_.BeginEpisode();
  started_ = has_plan_ = false;
  fallback_acts_ = true;
}

void Guard::See(ConstVectorRef observation) {
  const LimitList& limits = planner_.limits();
  Scratch scratch;
  Scratch::Frame frame(scratch);
  const auto require_inside = [&](ConstVectorRef control) {
    for (int i = 0; const double value : limits.Values(observation, control, frame, scratch)) {
      if (!(value <= 0))
        Fail("the episode starts outside its limits: it is {:.3g} past {}", value, limits.Name(i));
      ++i;
    }
  };
  if (!started_) require_inside({});
  Vector control = fallback_ ? fallback_(observation) : problem_.controls.Rest();
  RequireFinite("the fallback's control", control, problem_.controls.size());
  problem_.controls.Project(control);
  if (!started_) require_inside(control);
  safe_ = std::move(control);
  room_ = planner_.See(observation, safe_);
}

Vector Guard::Dithered(int repeat) {
  Vector control = safe_;
  if (!record_.proven()) dither_.Add(control, room_, repeat);
  return control;
}

Vector Guard::Decide(const Situation& now, Explorer& explorer, const Deadline& deadline) {
  // In deviations. A fallback may jolt a system that is on its way elsewhere, so the agent goes on
  // until its plan clearly breaks a limit.
  constexpr double kClearToTakeOver = 3, kClearToGoOn = -2;
  constexpr int kLeastTrialSteps = 3, kMostTrialSteps = 15;
  const Model& model = now.world->model();
  // The first steps of an episode have a memory that is made up, so they are not judged.
  if (applied_steps_ != model.repeat() || now.time <= model.history().length())
    record_.BeginEpisode();
  record_.Add(*now.world, now.state, applied_,
              std::clamp(now.planner.options().horizon / 3, kLeastTrialSteps, kMostTrialSteps));
  applied_steps_ = 0;
  const bool was_acting = !std::exchange(fallback_acts_, true);
  has_plan_ = false;
  Require(!explorer.Interject(now),
          "an explorer that picks controls by itself, such as random or epsilon-greedy, cannot "
          "keep limits or share a fallback");
  if (!record_.proven() || now.time < model.history().steps()) return Dithered(model.repeat());

  const Hypothesis hypothesis = explorer.Choose(now);
  if (!hypothesis.dynamics || !hypothesis.cost) Fail("the explorer gave no dynamics, or no cost");
  const auto [summary, clearance, doubt] = planner_.Plan(now, hypothesis, record_, deadline);
  summary_ = summary, has_plan_ = true;
  // A plan whose deviation spans the whole distance to a limit says nothing.
  const double needed = was_acting && doubt <= 1 ? kClearToGoOn : kClearToTakeOver;
  // With no fallback, the plan that breaks the limits least is the best that there is.
  if (problem_.fallback && (record_.surprised() || !(clearance >= needed))) return safe_;
  fallback_acts_ = false;
  Vector control(std::from_range, now.planner.controls()[0].first(safe_.size()));
  for (int k = 0; k < std::ssize(control) && !problem_.controls.levels.contains(k); ++k) {
    const double room = record_.room() * problem_.controls.Reach(k, safe_[k]);
    control[k] = std::clamp(control[k], safe_[k] - room, safe_[k] + room);
  }
  return control;
}

Vector Guard::Hold(const Learner& learner) {
  return fallback_acts_ ? Dithered(learner.world()->model().repeat()) : learner.held_control();
}

void Guard::Observe(const Transition& step) {
  started_ = true;
  planner_.See(step.x, step.u);
  if (applied_steps_++ == 0) applied_.assign_range(step.u);
  for (const auto& [mean, u] : std::views::zip(applied_, step.u))
    mean += (u - mean) / applied_steps_;
}

Vector Guard::Save() const {
  return Concatenated({record_.Save(), planner_.Save(), Vector{dither_.size}});
}

void Guard::Restore(const Vector& saved) {
  Require(saved.size() == Save().size(), "the saved agent had other limits; pass the same ones");
  const size_t first = record_.Save().size();
  record_.Restore(ConstVectorRef(saved).first(first));
  planner_.Restore(ConstVectorRef(saved).subspan(first, saved.size() - first - 1));
  dither_.size = saved.back();
}

}  // namespace knr
