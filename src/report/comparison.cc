#include "comparison.h"

#include <algorithm>
#include <cctype>

#include "core/require.h"
#include "experiment/config.h"
#include "experiment/episode_files.h"
#include "experiment/result_folder.h"
#include "figure_comparison.h"
#include "knr/core/limits.h"
#include "knr/core/statistics.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

// These keep the page small and quick however many runs there are. The CSV files have everything.
constexpr size_t kMostPageBytes = 3'500'000, kMostFigures = 200, kMostTableRows = 500;
constexpr int kCurvePoints = 80, kCurveResamples = 1000, kFinalEpisodes = 5;

Value OptionOf(const RunData& run, const std::string& key) {
  const auto found = run.config.find(FullKey(key));
  return found == run.config.end() ? Value("") : found->second;
}

// Runs that differ only in their seed.
struct Group {
  std::string task, label;
  std::vector<const RunData*> runs;
  int episodes = 0;  // that all of them have
  bool has_regret = true;
  Averages final_return = {}, regret = {};
  const RunData* worst = nullptr;  // by the final return
  double median_return = 0, worst_return = 0, slope = EpisodeResult::kMissing;

  // One row for each of the episodes (counted from 1), and one column a run.
  Matrix Samples(double EpisodeResult::* member, const Vector& numbers) const {
    Matrix samples(static_cast<int>(numbers.size()), static_cast<int>(runs.size()));
    for (int i = 0; i < samples.rows(); ++i) {
      for (int k = 0; k < samples.cols(); ++k) {
        samples(i, k) = runs[k]->curve[static_cast<size_t>(numbers[i]) - 1].*member;
      }
    }
    return samples;
  }
};

std::vector<Group> MakeGroups(const std::vector<RunData>& runs) {
  // A label stands for whatever sets its runs apart from those of other labels.
  std::map<Value, std::vector<const RunData*>> by_label;
  for (const RunData& run : runs) by_label[OptionOf(run, "label")].push_back(&run);
  std::map<Value, std::vector<std::string>> keys_of;
  for (const auto& [label, some] : by_label) {
    std::erase_if(keys_of[label] = VaryingKeys(some),
                  [](const std::string& key) { return key == "seed" || key == "task.name"; });
  }
  std::vector<Group> groups;
  std::map<std::array<std::string, 3>, size_t> indices;
  for (const RunData& run : runs) {
    std::string label = ToString(OptionOf(run, "label"));
    const std::vector<std::string>& keys = keys_of[OptionOf(run, "label")];
    for (const std::string& key : keys) {
      const std::string value = ToString(OptionOf(run, key));
      if (value.empty()) continue;
      label += std::format("{}{}{}", label.empty() ? "" : ", ",
                           key.ends_with(".name") ? "" : key + "=", value);
    }
    if (label.empty())
      label = ToString(OptionOf(run, run.config.contains("agent.name") ? "agent" : "planner"));
    const std::string task = ToString(OptionOf(run, "task"));
    const auto [index, is_new] =
        indices.emplace(std::array{task, ToString(OptionOf(run, "label")), label}, groups.size());
    if (is_new) groups.push_back({task, label, {}, kMaxEpisodes});
    Group& group = groups[index->second];
    group.runs.push_back(&run);
    group.episodes = std::min(group.episodes, static_cast<int>(run.curve.size()));
    for (const EpisodeResult& r : run.curve) group.has_regret &= std::isfinite(r.cumulative_regret);
  }
  std::stable_sort(groups.begin(), groups.end(), [](auto& a, auto& b) { return a.task < b.task; });
  return groups;
}

void Analyze(Group& group) {
  const int count = static_cast<int>(group.runs.size()),
            last = std::min(kFinalEpisodes, group.episodes);
  const int resamples = count == 1 ? 1 : std::clamp(2'000'000 / count, kCurveResamples, 9999);
  const Matrix returns = Transposed(
      group.Samples(&EpisodeResult::total_reward, Counting(group.episodes - last + 1, last)));
  Vector finals(count);
  for (int k = 0; k < count; ++k) finals[k] = Mean(returns[k]);
  group.final_return = Bootstrap(AsRow(finals), resamples)[0];
  const auto worst = std::min_element(finals.begin(), finals.end());
  group.worst = group.runs[worst - finals.begin()];
  group.worst_return = *worst;
  group.median_return = Quantile(finals, 0.5);

  constexpr Estimate kNone{EpisodeResult::kMissing, EpisodeResult::kMissing,
                           EpisodeResult::kMissing};
  group.regret = {kNone, kNone};
  if (!group.has_regret) return;
  const Matrix regrets =
      group.Samples(&EpisodeResult::cumulative_regret, Counting(1, group.episodes));
  group.regret = Bootstrap(regrets.Rows(group.episodes - 1, 1), resamples)[0];
  Vector means(group.episodes);
  for (int i = 0; i < group.episodes; ++i) means[i] = Mean(regrets[i]);
  group.slope = LogLogSlope(means, std::max(0, group.episodes / 10 - 1));
}

// The mean and the interquartile mean with their intervals, and the worst seed, of one quantity.
std::vector<Chart> Curves(std::span<const Group> groups, const std::string& quantity,
                          double EpisodeResult::* member) {
  std::vector<Chart> charts;
  for (const char* statistic : {"mean", "interquartile mean", "worst seed"}) {
    charts.push_back(
        {std::format("{}: {}, {}", groups[0].task, quantity, statistic), "episode", quantity});
  }
  for (int index = 0; index < std::ssize(groups); ++index) {
    const Group& group = groups[index];
    if (member != &EpisodeResult::total_reward && !group.has_regret) continue;
    Vector numbers;  // every early episode, and then ever fewer
    for (int i = 0; i <= kCurvePoints; ++i) {
      const double next =
          std::max(i + 1.0, std::round(group.episodes * Square(1.0 * i / kCurvePoints)));
      if (next <= group.episodes) numbers.push_back(next);
    }
    for (Chart& chart : charts) chart.series.push_back({group.label, numbers, {}, index});
    const auto add = [&](int chart, const Estimate& estimate) {
      Series& series = charts[chart].series.back();
      series.y.push_back(estimate.value);
      series.lower.push_back(estimate.lower);
      series.upper.push_back(estimate.upper);
    };
    for (const Averages& averages : Bootstrap(group.Samples(member, numbers), kCurveResamples)) {
      add(0, averages.mean);
      add(1, averages.interquartile_mean);
    }
    for (const double number : numbers) {
      charts[2].series.back().y.push_back(group.worst->curve[static_cast<size_t>(number) - 1].*
                                          member);
    }
  }
  std::erase_if(charts, [](const Chart& chart) { return chart.series.empty(); });
  return charts;
}

void AddFigures(std::span<const Group> groups, const std::filesystem::path& folder, Page& page) {
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  size_t figures = 0;
  while (!groups.empty() && figures < kMostFigures && page.bytes() < kMostPageBytes) {
    size_t count = 1;
    while (count < std::min<size_t>(groups.size(), kColors) && groups[count].task == groups[0].task)
      ++count;
    page.Heading(groups[0].task);
    std::vector<Chart> charts = Curves(groups.first(count), "return", &EpisodeResult::total_reward);
    for (Chart& chart :
         Curves(groups.first(count), "cumulative regret", &EpisodeResult::cumulative_regret)) {
      charts.push_back(std::move(chart));
    }
    for (const Chart& chart : charts) {
      page.Figure(chart);
      std::string name = std::format("{:03}-", ++figures);
      for (const char c : chart.title.substr(0, 100)) {
        const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0;
        if (plain || name.back() != '-') name += plain ? c : '-';
      }
      WriteFile(folder / (name + ".svg"), chart.Svg());
    }
    groups = groups.subspan(count);
  }
  if (groups.empty()) return;
  page.Paragraph(
      std::format("{} more groups are not drawn; groups.csv has them all.", groups.size()));
}

std::string TidyEpisodes(const std::vector<RunData>& runs, const std::vector<std::string>& keys) {
  CsvWriter csv;
  for (const std::string& key : keys) csv.Text(key);
  for (const std::string& column : EpisodeColumns()) csv.Text(column);
  csv.Text("run").EndRow();
  for (const RunData& run : runs) {
    std::vector<Value> options;
    options.reserve(keys.size());
    for (const std::string& key : keys) options.push_back(OptionOf(run, key));
    const std::string name = (run.folder / "").parent_path().filename().string();
    for (const EpisodeResult& result : run.curve) {
      for (const Value& option : options) csv.Cell(option);
      csv.Numbers(ToRow(result)).Text(name).EndRow();
    }
  }
  return csv.text();
}

// A group's row of groups.csv, which is also its entry in summary.json.
std::vector<std::pair<std::string, Value>> Statistics(const Group& group) {
  std::vector<std::pair<std::string, Value>> row = {{"task", group.task},
                                                    {"label", group.label},
                                                    {"runs", std::ssize(group.runs)},
                                                    {"episodes", group.episodes}};
  const auto add = [&](const std::string& name, const Estimate& estimate) {
    row.insert(row.end(), {{name, estimate.value},
                           {name + "_lower", estimate.lower},
                           {name + "_upper", estimate.upper}});
  };
  add("return_mean", group.final_return.mean);
  add("return_iqm", group.final_return.interquartile_mean);
  row.insert(row.end(), {{"return_median", group.median_return},
                         {"return_worst", group.worst_return},
                         {"worst_seed", group.worst ? OptionOf(*group.worst, "seed") : ""}});
  add("regret_mean", group.regret.mean);
  add("regret_iqm", group.regret.interquartile_mean);
  row.emplace_back("regret_slope", group.slope);
  return row;
}

std::string WithInterval(const Estimate& e) {
  if (!(e.lower < e.upper)) return Rounded(e.value);
  return std::format("{} [{}, {}]", Rounded(e.value), Rounded(e.lower), Rounded(e.upper));
}

JobResult CompareEpisodes(const std::string& title, const std::vector<RunData>& runs,
                          const std::vector<std::string>& keys,
                          const std::filesystem::path& folder) {
  std::vector<Group> groups = MakeGroups(runs);
  ParallelFor(static_cast<int>(groups.size()), [&](int i, int) { Analyze(groups[i]); });
  WriteFile(folder / kEpisodesFile, TidyEpisodes(runs, keys));

  JobResult result{.report = Page(title),
                   .table = {{"task", "group", "runs", "final return", "median", "IQM",
                              "worst (seed)", "cumulative regret", "slope"}}};
  CsvWriter csv;
  for (const auto& [name, value] : Statistics({})) csv.Text(name);
  csv.EndRow();
  for (int i = 0; i < std::ssize(groups); ++i) {
    const Group& group = groups[i];
    for (const auto& [name, value] : Statistics(group)) {
      csv.Cell(value);
      result.summary.Set({"groups", i, name}, value);
    }
    csv.EndRow();
    if (result.table.size() > kMostTableRows) continue;
    result.table.push_back({group.task, group.label, std::to_string(group.runs.size()),
                            WithInterval(group.final_return.mean), Rounded(group.median_return),
                            Rounded(group.final_return.interquartile_mean.value),
                            std::format("{} ({})", Rounded(group.worst_return),
                                        ToString(OptionOf(*group.worst, "seed"))),
                            WithInterval(group.regret.mean), Rounded(group.slope)});
  }
  WriteFile(folder / "groups.csv", csv.text());

  result.report.Paragraph(
      std::format("{} runs in {} groups; the runs of a group differ only in their seed. A run's "
                  "final return is "
                  "the mean of its last {} episodes, and the worst seed is the one where that is "
                  "lowest. Brackets "
                  "and bands are 95% bootstrap intervals over runs. IQM is the interquartile mean. "
                  "The slope is "
                  "that of log mean cumulative regret against log episode, after the first tenth "
                  "of the episodes.",
                  runs.size(), groups.size(), kFinalEpisodes));
  result.report.Table(result.table);
  AddFigures(groups, folder / "figures", result.report);
  return result;
}

}  // namespace

JobResult Compare(const std::string& title, std::vector<RunData> runs,
                  const std::vector<std::string>& keys, const std::filesystem::path& folder) {
  const auto first = std::stable_partition(runs.begin(), runs.end(),
                                           [](const RunData& run) { return run.figures.empty(); });
  const std::vector<RunData> others(first, runs.end());
  runs.erase(first, runs.end());
  JobResult result = runs.empty() && !others.empty() ? JobResult{.report = Page(title), .table = {}}
                                                     : CompareEpisodes(title, runs, keys, folder);
  if (!others.empty()) CompareFigures(others, folder, result);
  return result;
}

}  // namespace knr
