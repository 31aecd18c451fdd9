#include "knr/agent/agent.h"
#include "knr/core/internal/require.h"

namespace knr {

Record Agent::Save() const {
  AgentOptions options = options_;
  options.planner.horizon = problem_.horizon;
  Record record;
  record.Set("options", FieldsOf("", options).Get());
  record.Set("observations", problem_.observations);
  record.Set("controls", problem_.controls);
  record.Set("steps", problem_.steps);
  record.Set("max_change", problem_.max_change);
  if (problem_.cost) record.Set("cost", true);
  if (problem_.initial_policy && warming_up()) record.Set("initial_policy", true);
  record.Set("model", model_.Save());
  record.Set("outcomes", outcomes_.Save());
  if (value_) record.Set("value", value_->Save());
  record.Set("held_back", held_back_);
  record.Set("episode", episode_);
  return record;
}

Agent Agent::Load(const Record& record, const Problem& code, const PlannerFactory& make_planner) {
  Require(record.Has("cost") == (code.cost != nullptr), "{}",
          code.cost
              ? "the saved agent learns its reward, so it takes no cost or reward function"
              : "the saved agent was given its cost or reward function; pass that when loading");
  Require(code.initial_policy || !record.Has("initial_policy"),
          "the saved agent still follows its initial policy; pass that when loading");
  AgentOptions options;
  FieldsOf("", options).Set(record.GetSettings("options"));
  Agent agent({.observations = record.GetSpace("observations"),
               .controls = record.GetSpace("controls"),
               .cost = code.cost,
               .steps = record.GetInt("steps"),
               .max_change = record.GetVector("max_change"),
               .initial_policy = code.initial_policy},
              options, make_planner);
  agent.SetModel(Model::Load(record.GetChild("model"), code.prior));
  agent.outcomes_.Restore(record.GetChild("outcomes"));
  if (agent.value_) agent.value_->Restore(record.GetChild("value"));
  agent.held_back_ = record.GetMatrix("held_back");
  const int width = agent.model_.features()->inputs() + agent.problem_.observations.size() + 3;
  Require(agent.held_back_.rows() == 0 || agent.held_back_.cols() == width,
          "the saved transitions do not fit");
  agent.episode_ = record.GetInt("episode");
  return agent;
}

Agent Agent::Load(const std::filesystem::path& path, const Problem& code) {
  return Load(Record::Load(path, "agent"), code);
}

}  // namespace knr
