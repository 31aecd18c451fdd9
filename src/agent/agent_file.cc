#include "core/require.h"
#include "knr/agent/agent.h"
#include "knr/agent/tabular_agent.h"
#include "pilot.h"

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
  const auto& [lower, upper, constraint] = problem().limits;
  if (!lower.empty()) record.Set("limits.lower", lower);
  if (!upper.empty()) record.Set("limits.upper", upper);
  if (constraint) record.Set("constraint", true);
  if (problem().fallback) record.Set("fallback", true);
  if (problem().period > 0) record.Set("period", problem().period);
  record.Set("episode", episode_);
  pilot_->Save(record);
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
  Require(code.fallback || !record.Has("fallback"),
          "the saved agent has a fallback; pass that when loading");
  Require(code.limits.constraint || !record.Has("constraint"),
          "the saved agent has a constraint; pass that when loading");
  const auto side = [&](const char* key) {
    return record.Has(key) ? record.GetVector(key) : Vector();
  };
  AgentOptions options{.explorer = explorer};
  FieldsOf("", options).Set(record.GetSettings("options"));
  Agent agent({.observations = record.GetSpace("observations"),
               .controls = record.GetSpace("controls"),
               .cost = code.cost,
               .steps = record.GetInt("steps"),
               .max_change = record.GetVector("max_change"),
               .initial_policy = code.initial_policy,
               .limits = {side("limits.lower"), side("limits.upper"), code.limits.constraint},
               .fallback = code.fallback,
               .period = record.Has("period") ? record.GetNumber("period") : 0},
              options, make_planner);
  agent.learner_.Restore(record, code.prior);
  agent.pilot_->Restore(record);
  if (record.Has("given_horizon")) agent.planner_options_.horizon = record.GetInt("given_horizon");
  agent.FitPlanner();
  agent.episode_ = record.GetInt("episode");
  return agent;
}

Agent Agent::Load(const std::filesystem::path& path, const Problem& code) {
  return Load(Record::Load(path, "agent"), code);
}

}  // namespace knr
