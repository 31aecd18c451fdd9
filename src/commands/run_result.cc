#include "run_result.h"

#include <cmath>
#include <format>

#include "experiment/episode_files.h"
#include "experiment/result_folder.h"
#include "knr/agent/tabular_agent.h"

namespace knr {
namespace {

// The first episodes, and then ever fewer, so that the table stays short.
TextTable ShortTable(const RegretCurve& curve) {
  constexpr int kRows = 10;
  const int count = static_cast<int>(curve.size()), stride = (count + kRows - 1) / kRows;
  TextTable table = {{"episode", "return", "oracle", "regret", "cumulative regret", "seconds"}};
  for (const EpisodeResult& r : curve) {
    if (r.episode > 3 && r.episode % stride != 0 && r.episode != count) continue;
    table.push_back({std::to_string(r.episode), Rounded(r.total_reward), Rounded(r.oracle_reward),
                     Rounded(r.regret), Rounded(r.cumulative_regret), Rounded(r.seconds)});
  }
  return table;
}

}  // namespace

JobResult FinishRun(const std::filesystem::path& folder, const Settings& config, const Task& task,
                    const Controller& controller, const RegretCurve& curve,
                    const RunHistory& history) {
  const auto* agent = dynamic_cast<const Agent*>(&controller);
  JobResult result{.report = RunReport(config, task, agent, curve, history),
                   .table = ShortTable(curve)};
  std::int64_t steps = 0;
  for (const EpisodeResult& episode : curve) steps += episode.steps;
  Summary& summary = result.summary;
  summary.Set("returns", Column(curve, &EpisodeResult::total_reward));
  if (task.success) summary.Set("successes", history.successes());
  if (!task.problem.limits.empty()) {
    summary.Set("violations", history.violations());
    result.note = std::format("Steps outside a limit: {}. ",
                              std::ranges::fold_left(history.violations(), 0.0, std::plus()));
  }
  if (!std::isnan(curve.back().regret))
    summary.Set("oracle_returns", Column(curve, &EpisodeResult::oracle_reward));
  summary.Set("cumulative_regret", curve.back().cumulative_regret);
  summary.Set("steps", steps);
  if (const auto* table = dynamic_cast<const TabularAgent*>(&controller)) {
    summary.Set("outliers", table->outliers());
  }
  if (!agent) return result;

  const Model& model = agent->model();
  Record record = model.Save();
  if (agent->world()->policy()) {
    const WorldModelPtr settled = agent->Frozen().world();
    record.Set("value", settled->value()->Save());
    record.Set("policy", settled->policy()->Save());
    record.Set("horizon", agent->options().planner.horizon);
  }
  record.Save(folder / kModelFile, "model");
  summary.Set("beta", curve.back().beta);
  summary.Set("confidence_beta", model.Ball().beta());
  summary.Set("beta_kind", model.ball_is_valid() ? "valid" : "plug-in");
  summary.Set("outliers", agent->world()->outliers());
  if (agent->world()->outliers() > 0) {
    result.note += std::format("Wild values that were left out: {}.", agent->world()->outliers());
  }
  summary.Set("changes", agent->world()->changes());
  AddChoices(agent->Choices(), summary);
  return result;
}

}  // namespace knr
