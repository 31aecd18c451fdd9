// How a learner changes to a model of another structure.
#include <ranges>

#include "background.h"
#include "learner_state.h"

namespace knr {
namespace {

ModelOptions StructureOf(const Model& model) {
  return {.history = model.history().steps(),
          .repeat = model.repeat(),
          .delay = model.history().delay()};
}

bool HasStructure(const Model& model, const ModelOptions& other) {
  const ModelOptions own = StructureOf(model);
  return own.history == other.history && own.repeat == other.repeat && own.delay == other.delay;
}

}  // namespace

Learner Learner::Unwatched(const ModelOptions& structure) const {
  AgentOptions options = state_->options;
  if (structure.map != "default") options.model.map = structure.map;
  options.model.history = structure.history;
  options.model.delay = structure.delay;
  options.model.repeat = structure.repeat;
  Learner learner(state_->problem, options);
  learner.state_->watch.Close();
  return learner;
}

void Learner::TakeOver(Learner other) {
  State& state = *other.state_;
  state.options = state_->options;
  state.watch = std::move(state_->watch);
  state.start = std::move(state_->start);
  state.starts_episode = state_->starts_episode;
  state.reference_was_set = state_->reference_was_set;
  state_->TakeWorldOf(state);
  *this = std::move(other);
}

bool Learner::Review() {
  Findings findings = state_->world->model().findings();
  const std::optional<StructureWatch::Revision> revision =
      state_->watch.Review(state_->world->model(), findings);
  if (!revision) {
    state_->Edit().SetFindings(std::move(findings));
    return false;
  }
  Learner again = Unwatched(revision->options);
  if (state_->start && HasStructure(*state_->start, revision->options)) {
    again.SetModel(*state_->start);
    again.state_->Edit().SetFindings({});
  }
  for (const auto& [recording, outcomes] :
       std::views::zip(revision->recordings, state_->watch.outcomes())) {
    again.BeginEpisode();
    const int steps = recording.states.rows() - 1;
    for (int t = 0; t < steps; ++t) {
      again.Observe({recording.states[t], recording.controls[t], recording.states[t + 1], t,
                     outcomes.rewards[t], outcomes.terminated && t + 1 == steps});
      again.Refine();
    }
  }
  if (state_->starts_episode) again.BeginEpisode();
  again.state_->Edit().SetFindings(revision->findings);
  TakeOver(std::move(again));
  return true;
}

void Learner::SetModel(Model model) {
  RequireModelFits(model, state_->world->problem());
  if (background_) Become(std::exchange(background_, nullptr)->Finished());
  if (!HasStructure(state_->world->model(), StructureOf(model))) {
    state_->watch.RequireAllowed(model);
    TakeOver(Unwatched(StructureOf(model)));
  }
  // The shift of a log's control is no part of the system that an agent steps.
  Findings findings = model.findings();
  findings.control_shift = 0;
  model.SetFindings(std::move(findings));
  if (state_->watch.is_open()) state_->start = std::make_shared<const Model>(model);
  state_->Edit().SetModel(std::move(model));
  if (state_->first_steps.started()) state_->first_steps.Close();
}

}  // namespace knr
