#include "run_report.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

#include "agent/safety/limit_list.h"
#include "experiment/episode_files.h"

namespace knr {
namespace {

// The shape of the paper's bound, d_eff·√(HT), through the largest regret of the run.
Series BoundShape(const RegretCurve& curve) {
  Series shape{"shape of the bound, d_eff·√T (rescaled)",
               Counting(1, curve.size()),
               {},
               kGrey,
               Stroke::kDashed};
  double largest = 0;
  for (const EpisodeResult& r : curve) {
    largest = std::max(largest, r.cumulative_regret);
    shape.y.push_back(r.effective_dimension * std::sqrt(r.episode));
  }
  const double scale = largest / shape.y.back();
  for (double& value : shape.y) value *= scale;
  return shape;
}

Chart OverSteps(const std::string& what, const std::string& prefix, const Space& space,
                const Matrix& values) {
  const int shown = std::min(space.size(), kColors);
  Chart chart{.title = "Last episode: " + what, .x_label = "step", .y_label = "value"};
  if (shown < space.size()) chart.title += std::format(" (the first {})", shown);
  const std::vector<std::string> names =
      space.names.empty() ? NumberedColumns(prefix, shown) : space.names;
  for (int j = 0; j < shown; ++j) {
    chart.series.push_back(
        {names[j], Counting(0, values.rows()), Matrix(values.Cols(j, 1)).values(), j});
  }
  return chart;
}

// One figure for each observation that has a bound.
void DescribeLimits(const Problem& problem, const RunHistory& history, Page& page) {
  const double broken = std::reduce(history.violations().begin(), history.violations().end());
  page.Heading("Limits");
  page.Paragraph(broken == 0 ? "No limit was broken."
                             : std::format("Steps outside a limit: {}.", broken));
  const Matrix& x = history.last().true_states();
  for (int j = 0, shown = 0; j < problem.observations.size() && shown < kColors; ++j) {
    const std::string name =
        problem.observations.names.empty() ? std::format("x{}", j) : problem.observations.names[j];
    Chart chart{.title = "Last episode: " + name,
                .x_label = "step",
                .y_label = name,
                .series = {{name, Counting(0, x.rows()), Matrix(x.Cols(j, 1)).values()}}};
    for (const Vector* side : {&problem.limits.lower, &problem.limits.upper}) {
      if (side->empty() || !std::isfinite((*side)[j])) continue;
      chart.series.push_back({chart.series.size() == 1 ? "limit" : "",
                              {0, x.rows() - 1.0},
                              Vector(2, (*side)[j]),
                              1,
                              Stroke::kDashed});
    }
    if (chart.series.size() > 1) page.Figure(chart), ++shown;
  }
}

void DescribeAgent(const Agent& agent, Page& page) {
  const Model& model = agent.model();
  page.Paragraph(std::format(
      "{}The confidence ball has β = {}. {}",
      agent.beta() > 0 ? std::format("The agent explored at β = {}. ", Rounded(agent.beta())) : "",
      Rounded(model.Ball().beta()),
      model.ball_is_valid()
          ? std::format(
                "The features, the noise and a bound on the weights were fixed beforehand, so "
                "it is valid: if the system is of the model's form, it holds the true weights "
                "with probability 1 − {}.",
                agent.options().model.delta)
          : "That is a plug-in estimate with no guarantee, since the features, the noise or the "
            "bound "
            "on the weights came from the data. The information gain is that of the features as "
            "last fitted, so it can fall at a refit."));
  if (const std::int64_t count = agent.world()->outliers(); count > 0) {
    page.Paragraph(
        std::format("Wild observations and rewards that the agent left out: {}.", count));
  }

  if (const int count = agent.world()->changes(); count > 0) {
    page.Paragraph(std::format(
        "Times that the system changed, so that the model forgot what came before: {}.", count));
  }

  page.Heading("What the agent chose");
  for (const Choice& choice : agent.Choices()) {
    const Vector* numbers = std::get_if<Vector>(&choice.value);
    page.Paragraph(std::format(
        "The {}: {}. {} The option {} pins this.", choice.name,
        numbers ? std::format("{:n:.3g}", *numbers) : ToString(std::get<Value>(choice.value)),
        choice.reason, choice.option));
  }
}

}  // namespace

void RunHistory::Add(const Episode& episode) {
  constexpr size_t kMostPlaces = 3000;
  if (first_.steps() == 0) first_ = episode;
  last_ = episode;
  if (task_.success) successes_.push_back(task_.success(episode));
  if (!task_.problem.limits.empty())
    violations_.push_back(
        LimitList(task_.problem).CountViolations(episode.true_states(), episode.controls));
  const Matrix& x = episode.observations;
  for (int t = 0; task_.scene.has_position && t < x.rows() && visited_.size() < kMostPlaces; ++t) {
    visited_.insert({x(t, 0), x(t, 1)});
  }
}

Page RunReport(const Settings& config, const Task& task, const Agent* agent,
               const RegretCurve& curve, const RunHistory& history) {
  const auto option = [&](const char* key) { return ToString(config.at(key)); };
  const EpisodeResult& last = curve.back();
  const bool has_oracle = !std::isnan(last.regret);
  const std::string label = config.contains("label") ? option("label") : "";
  Page page(std::format("knr {} {}{}{}", option("command"), option("task.name"),
                        label.empty() ? "" : ": ", label));
  page.Paragraph(std::format("The {} agent with the {} planner, seed {}. Episode {} returned {}{}.",
                             option("agent.name"), option("planner.name"), option("seed"),
                             last.episode, Rounded(last.total_reward),
                             has_oracle ? ", and the oracle " + Rounded(last.oracle_reward) : ""));

  page.Heading("Learning");
  const auto over_episodes = [&](const char* name, double EpisodeResult::* member, int color = 0,
                                 Stroke stroke = Stroke::kSolid) {
    return Series{name, Counting(1, curve.size()), Column(curve, member), color, stroke};
  };
  Chart returns{.title = "Return",
                .x_label = "episode",
                .y_label = "return",
                .series = {over_episodes("agent", &EpisodeResult::total_reward)}};
  if (has_oracle) {
    returns.series.push_back(
        over_episodes("oracle", &EpisodeResult::oracle_reward, 1, Stroke::kDashed));
  }
  page.Figure(returns);
  if (has_oracle) {
    Chart regret{.title = "Cumulative regret",
                 .x_label = "episode",
                 .y_label = "oracle's return minus agent's, summed",
                 .series = {over_episodes("agent", &EpisodeResult::cumulative_regret)}};
    if (agent) regret.series.push_back(BoundShape(curve));
    page.Figure(regret);
  }
  if (agent)
    page.Figure(
        {.title = "Information gain",
         .x_label = "episode",
         .y_label = "γ (twice the nats), and dimensions",
         .series = {over_episodes("information gain γ", &EpisodeResult::information_gain),
                    over_episodes("effective dimension", &EpisodeResult::effective_dimension, 2)}});
  if (task.scene.has_position) AddMap(task.scene, history.visited(), history.last(), page);
  if (has_oracle) {
    page.Paragraph(
        "The oracle is the same planner on the true dynamics, from the same start and with the "
        "same noise. It is not the optimum, so an episode's regret can be negative.");
  }
  if (agent) DescribeAgent(*agent, page);
  if (!task.problem.limits.empty()) DescribeLimits(task.problem, history, page);

  page.Heading("Last episode");
  page.Figure(OverSteps("states", "x", task.problem.observations, history.last().observations));
  page.Figure(OverSteps("controls", "u", task.problem.controls, history.last().controls));
  AddReplays(
      task.scene,
      {{"Episode 1", history.first()}, {std::format("Episode {}", last.episode), history.last()}},
      page);
  page.Options(config);
  return page;
}

}  // namespace knr
