#pragma once

#include "first_steps.h"
#include "knr/agent/learner.h"
#include "learned_world.h"
#include "observation_screen.h"
#include "state_estimator.h"
#include "structure_watch.h"

namespace knr {

struct Learner::State {
  State(Problem given, const AgentOptions& given_options)
      : problem(std::move(given)),
        options(given_options),
        world(std::make_shared<LearnedWorld>(problem, options)),
        watch(problem, options.model),
        holds_back(options.update == Update::kEpisode),
        recent(NoSteps()) {}

  RecentSteps NoSteps() const {
    return {world->problem(), world->model().history(), world->model().repeat()};
  }

  void ForgetEpisode() { recent = NoSteps(), estimator = {}, starts_episode = true; }

  // The world model, to be changed. One that was handed out and is still held is left as it is.
  LearnedWorld& Edit() {
    if (world.use_count() > 1) world = std::make_shared<LearnedWorld>(*world);
    world->Revise();
    return *world;
  }

  // For a state that is about to take this one's place. Its world is moved into this one's memory
  // if nobody holds that, since callers may refer to its model.
  void TakeWorldOf(State& other) {
    if (world.use_count() > 1) return;
    *world = std::move(other.Edit());
    other.world = std::move(world);
  }

  void Learn(Experience step) { Take(screen.Add(std::move(step), world->model())); }

  void Take(const ObservationScreen::Verdict& verdict) {
    if (verdict.glitches > 0) Edit().CountGlitches(verdict.glitches);
    for (const Experience& step : verdict.steps) {
      if (std::shared_ptr<LearnedWorld> mended = first_steps.Add(step, *world)) {
        Edit() = std::move(*mended);  // in place, since callers may refer to its model
        world->Revise();
      } else {
        const int changes = world->changes();
        Edit().Add(step);
        if (world->changes() > changes) watch.Restart(), start = nullptr;
      }
    }
  }

  Problem problem;  // as given, with the latest cost
  AgentOptions options;
  std::shared_ptr<LearnedWorld> world;
  StructureWatch watch;
  std::shared_ptr<const Model> start = nullptr;  // from SetModel, while the watch is open
  CostPtr checked_cost = nullptr;
  bool holds_back, frozen = false, follows = false, starts_episode = true;
  bool reference_was_set = false;  // during this episode
  RecentSteps recent;
  StateEstimator estimator = {};
  std::vector<Experience> held_back = {};
  ObservationScreen screen = {};
  FirstSteps first_steps = {};
};

}  // namespace knr
