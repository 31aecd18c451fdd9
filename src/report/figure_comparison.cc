#include "figure_comparison.h"

#include <algorithm>
#include <format>

#include "core/text.h"
#include "experiment/config.h"
#include "io/csv_writer.h"
#include "knr/core/statistics.h"
#include "knr/io/files.h"

namespace knr {
namespace {

constexpr size_t kMostTableRows = 500;

// Those that tables and charts show, if a run has them.
constexpr std::array kHeadlines = {
    "final_gap",       "imitation_loss", "survival",       "policy_return",
    "certified",       "error_bound",    "rate",           "median_final_rms",
    "median_cost",     "diverged",       "control_regret", "prediction_regret",
    "prediction_slope"};

std::string Option(const RunData& run, const std::string& key) {
  return run.config.contains(key) ? ToString(run.config.at(key)) : "";
}

double MedianOf(const std::vector<const RunData*>& runs, const std::string& figure) {
  Vector values;
  for (const RunData* run : runs) {
    if (const auto found = run->figures.find(figure); found != run->figures.end()) {
      values.push_back(found->second);
    }
  }
  return Median(std::move(values));
}

std::string Csv(const std::vector<RunData>& runs, const std::vector<std::string>& keys) {
  std::map<std::string, double> names;
  for (const RunData& run : runs) names.insert(run.figures.begin(), run.figures.end());
  CsvWriter csv;
  for (const std::string& key : keys) csv.Text(key);
  for (const auto& [name, unused] : names) csv.Text(name);
  csv.Text("run").EndRow();
  for (const RunData& run : runs) {
    for (const std::string& key : keys)
      csv.Cell(run.config.contains(key) ? run.config.at(key) : "");
    for (const auto& [name, unused] : names)
      csv.Number(run.figures.contains(name) ? run.figures.at(name) : std::nan(""));
    csv.Text((run.folder / "").parent_path().filename().string()).EndRow();
  }
  return csv.text();
}

using Groups = std::map<std::vector<std::string>, std::vector<const RunData*>>;

// One line for each combination of the other keys, and a chart for as many as can be told apart.
void Plot(const Groups& groups, const std::vector<std::string>& keys, size_t axis,
          const std::string& figure, Page& page) {
  std::map<std::string, std::map<double, double>> lines;
  bool positive = true;
  for (const auto& [values, runs] : groups) {
    std::vector<std::string> label;
    for (size_t k = 0; k < keys.size(); ++k) {
      if (k != axis)
        label.push_back((ToNumber(ParseValue(values[k])) ? keys[k] + "=" : "") + values[k]);
    }
    const double median = MedianOf(runs, figure);
    positive = positive && !(median <= 0);
    lines[Joined(label, ", ")][ToNumber(ParseValue(values[axis])).value_or(std::nan(""))] = median;
  }
  Chart chart{.title = figure + ", median over seeds",
              .x_label = keys[axis],
              .y_label = figure,
              .log_y = positive && figure != "survival"};
  for (size_t done = 0; const auto& [label, points] : lines) {
    Series& series =
        chart.series.emplace_back(Series{label, {}, {}, static_cast<int>(done % kColors)});
    for (const auto& [x, y] : points) series.x.push_back(x), series.y.push_back(y);
    chart.log_x = series.x.front() > 0 && series.x.back() >= 10 * series.x.front();
    ++done;
    if (done % kColors != 0 && done < lines.size()) continue;
    if (page.bytes() < 3'000'000) page.Figure(chart);
    chart.series.clear();
  }
}

}  // namespace

void CompareFigures(const std::vector<RunData>& runs, const std::filesystem::path& folder,
                    JobResult& result) {
  std::vector<std::string> keys = VaryingKeys(runs);
  WriteFile(folder / "figures.csv", Csv(runs, keys));
  std::erase(keys, "seed");
  Groups groups;
  for (const RunData& run : runs) {
    std::vector<std::string> values(keys.size());
    for (size_t k = 0; k < keys.size(); ++k) values[k] = Option(run, keys[k]);
    groups[values].push_back(&run);
  }
  std::vector<std::string> shown(std::from_range, kHeadlines);
  std::erase_if(shown, [&](const std::string& name) {
    return std::none_of(runs.begin(), runs.end(),
                        [&](const RunData& run) { return run.figures.contains(name); });
  });

  TextTable table = {keys};
  table[0].emplace_back("runs");
  table[0].insert(table[0].end(), shown.begin(), shown.end());
  for (int index = 0; const auto& [values, members] : groups) {
    std::vector<std::string> row = values;
    row.push_back(std::to_string(members.size()));
    for (size_t k = 0; k < keys.size(); ++k)
      result.summary.Set({"medians", index, keys[k]}, ParseValue(values[k]));
    for (const std::string& name : shown) {
      row.push_back(Rounded(MedianOf(members, name)));
      result.summary.Set({"medians", index, name}, MedianOf(members, name));
    }
    ++index;
    if (table.size() <= kMostTableRows) table.push_back(row);
  }
  result.report.Heading("Medians over seeds");
  result.report.Table(table);
  if (result.table.size() <= 1) result.table = table;

  // Against the number of trajectories if that varies, and else the first number that does.
  const auto is_number = [&](const std::string& key) {
    return std::all_of(runs.begin(), runs.end(), [&](const RunData& run) {
      return run.config.contains(key) && ToNumber(run.config.at(key));
    });
  };
  auto axis = std::find(keys.begin(), keys.end(), "task.trajectories");
  if (axis == keys.end() || !is_number(*axis))
    axis = std::find_if(keys.begin(), keys.end(), is_number);
  for (size_t i = 0; axis != keys.end() && i < shown.size(); ++i)
    Plot(groups, keys, axis - keys.begin(), shown[i], result.report);
}

}  // namespace knr
