#include "core/require.h"
#include "knr/agent/agent.h"
#include "knr/agent/tabular_agent.h"

namespace knr {

Record Agent::Save() const {
  AgentOptions options = options_;
  options.planner.horizon = problem().horizon;
  Record record;
  record.Set("options", FieldsOf("", options).Get());
  record.Set("observations", problem().observations);
  record.Set("controls", problem().controls);
  record.Set("steps", problem().steps);
  record.Set("given_horizon", planner_options_.horizon);
  record.Set("max_change", problem().max_change);
  if (problem().cost) record.Set("cost", true);
  if (problem().initial_policy && learner_.warming_up()) record.Set("initial_policy", true);
  if (options_.explorer) record.Set("explorer", true);
  record.Set("episode", episode_);
  learner_.Save(record);
  return record;
}

Agent Agent::Load(const Record& record, const Problem& code, const PlannerFactory& make_planner,
                  const ExplorerFactory& explorer) {
  Require(!TabularAgent::IsSavedIn(record), "the saved agent is a table; use TabularAgent::Load");
  Require(record.Has("cost") == (code.cost != nullptr), "{}",
          code.cost
              ? "the saved agent learns its reward, so it takes no cost or reward function"
              : "the saved agent was given its cost or reward function; pass that when loading");
  Require(code.initial_policy || !record.Has("initial_policy"),
          "the saved agent still follows its initial policy; pass that when loading");
  Require(explorer || !record.Has("explorer"),
          "the saved agent explores by a rule of your own; pass that when loading");
  AgentOptions options{.explorer = explorer};
  FieldsOf("", options).Set(record.GetSettings("options"));
  Agent agent({.observations = record.GetSpace("observations"),
               .controls = record.GetSpace("controls"),
               .cost = code.cost,
               .steps = record.GetInt("steps"),
               .max_change = record.GetVector("max_change"),
               .initial_policy = code.initial_policy},
              options, make_planner);
  agent.learner_.Restore(record, code.prior);
  if (record.Has("given_horizon")) agent.planner_options_.horizon = record.GetInt("given_horizon");
  agent.FitPlanner();
  agent.episode_ = record.GetInt("episode");
  return agent;
}

Agent Agent::Load(const std::filesystem::path& path, const Problem& code) {
  return Load(Record::Load(path, "agent"), code);
}

}  // namespace knr
