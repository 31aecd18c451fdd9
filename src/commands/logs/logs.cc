#include "logs.h"

#include <algorithm>
#include <set>

#include "core/linalg.h"
#include "core/require.h"
#include "experiment/config.h"
#include "io/log_reader.h"
#include "knr/core/statistics.h"
#include "model/radians.h"
#include "rates.h"

namespace knr {
namespace {

Space NamedSpace(std::string_view flag, const std::string& list) {
  const std::vector<std::string> names = SplitNames(list);
  Require(!names.empty(), "{} must name at least one column", flag);
  Space space = Space::Unbounded(static_cast<int>(names.size()));
  space.names = names;
  return space;
}

constexpr double kGap = 1.5, kTooSoon = 0.4;  // in usual steps

// The columns, then the group and the time. Unless those are named, they are the columns `episode`,
// as in knr's own trajectories.csv, and `time`, if the file has them.
Matrix ReadTable(const std::string& file, std::vector<std::string> columns,
                 const LogOptions& options) {
  ReadOptions reading{.keep_empty_rows = true};
  for (const auto& [named, usual] : {std::pair{options.group, "episode"}, {options.time, "time"}}) {
    if (named.empty() && !std::ranges::contains(columns, usual))
      reading.optional.emplace_back(usual);
    columns.push_back(named.empty() ? usual : named);
  }
  Matrix table = ReadColumns(file, columns, reading);
  options.ToRadians(table);
  return table;
}

// An empty row stands for a lost sample, unless it is at an end of the table, or the times on its
// two sides show that none was lost.
void DropEmptyRows(double time_step, Matrix& table) {
  int kept = 0;
  for (int t = 0, last = -1; t < table.rows(); ++t) {
    if (std::ranges::all_of(table[t], [](double cell) { return std::isnan(cell); })) continue;
    if (last >= 0 && last < t - 1 &&
        !(table[t].back() - table[kept - 1].back() < kGap * time_step)) {
      Fill(table[kept++], std::nan(""));
    }
    if (kept < t) Copy(table[t], table[kept]);
    ++kept;
    last = t;
  }
  table.Resize(kept);
}

}  // namespace

void RequireRadians(const Transitions& data, const LogOptions& options) {
  RequireRadians(options.Observations(), data.x, data.u, data.next,
                 "If so, name it in --degrees and not in --angles. If it does not repeat at all, "
                 "name it in neither");
}

int FirstJump(const Transitions& data, const Space& states) {
  constexpr double kFar = 5;
  int first = -1;
  for (int j = 0; j < data.x.cols(); ++j) {
    Vector sizes(data.x.rows());
    for (int i = 0; i < data.x.rows(); ++i) {
      const double step = data.next(i, j) - data.x(i, j);
      sizes[i] = std::abs(states.IsAngle(j) ? WrapAngle(step) : step);
    }
    const auto [least, most] = std::ranges::minmax(Matrix(data.x.Cols(j, 1)).values());
    const double far = std::max(kFar * Quantile(sizes, 0.9), (most - least) / 4);
    for (int i = 1; i < (first < 0 ? data.x.rows() : first); ++i) {
      if (sizes[i] > std::max(far, kFar * sizes[i - 1])) first = i;
    }
  }
  return first;
}

void LogOptions::List(Fields& fields) {
  fields.Add("state", state, "The columns of the state, separated by commas.");
  fields.Add("control", control, "The columns of the control.");
  fields.Add("angles", angles, "Those of the state's columns that are angles, in radians.");
  fields.Add("degrees", degrees, "Those that are angles in degrees. They are turned into radians.");
  fields.Add("time", time, "A column of times. A gap or a restart in it splits a trajectory.");
  fields.Add("group", group,
             "A column of numbers that tells a file's trajectories apart; by default episode, if "
             "there is one.");
  fields.Add("control_shift", control_shift, -1000, 1000,
             "The control that acts between rows t and t + 1 is in row t + this.");
}

Space LogOptions::Observations() const {
  Space space = NamedSpace("--state", state);
  for (const std::string& name : SplitNames(angles + "," + degrees)) {
    const auto same = [&](const std::string& other) {
      return NormalizedName(other) == NormalizedName(name);
    };
    auto found = std::find(space.names.begin(), space.names.end(), name);
    if (found == space.names.end())
      found = std::find_if(space.names.begin(), space.names.end(), same);
    if (found == space.names.end())
      FailUnknown("state column in --angles or --degrees:", name, space.names);
    if (const auto i = static_cast<int>(found - space.names.begin()); !space.IsAngle(i))
      space.angles.push_back(i);
  }
  return space;
}

void LogOptions::ToRadians(MatrixRef table) const {
  for (const int j : LogOptions{.state = state, .angles = degrees}.Observations().angles) {
    for (int t = 0; t < table.rows; ++t) table(t, j) *= kPi / 180;
  }
}

Space LogOptions::Controls() const { return NamedSpace("--control", control); }

Logs::Logs(const std::vector<std::string>& files, const LogOptions& options)
    : states_(options.Observations().size()),
      controls_(options.Controls().size()),
      timed_(!options.time.empty()) {
  Require(!files.empty(), "no log is given");
  std::vector<std::string> columns = SplitNames(options.state + "," + options.control);
  std::set<std::string> seen;
  for (const std::string& name : columns) {
    Require(seen.insert(name).second, "the column \"{}\" is named twice in --state and --control",
            name);
  }
  std::string first_timed;
  for (const std::string& file : files) {
    Matrix& table = tables_.emplace_back(ReadTable(file, columns, options));
    const double step = TimeStep(table.Cols(table.cols() - 1, 1), file);
    DropEmptyRows(step, table);
    Require(
        SameRate(step, time_step_),
        "{} has the time step {:.3g}, but {} has {:.3g}. A model holds for one rate, so resample "
        "the logs, or fit them apart",
        first_timed, time_step_, file, step);
    if (time_step_ == 0 && step > 0) time_step_ = step, first_timed = file;
  }
  Require(!timed_ || time_step_ > 0, "the column \"{}\" seldom increases, so it cannot be the time",
          options.time);
}

Transitions Logs::Pair(int shift, const History& history) const {
  Transitions all{
      Matrix(0, states_), Matrix(0, controls_ + history.size()), Matrix(0, states_), {}};
  for (const Matrix& table : tables_) {
    // Rows of one stretch have no gap or restart between them. A row with no time is in none.
    std::vector<int> stretch(table.rows());
    const int group = states_ + controls_;
    double last_group = std::nan("");  // an empty cell continues it
    for (int t = 0, count = 0; t < table.rows(); ++t) {
      const double step = t == 0 || !timed_ ? time_step_ : table[t].back() - table[t - 1].back();
      bool split = timed_ && (step < kTooSoon * time_step_ || step > kGap * time_step_);
      if (!std::isnan(table(t, group)))
        split |= std::islessgreater(std::exchange(last_group, table(t, group)), table(t, group));
      if (split || std::isnan(step)) ++count;
      if (split) ++all.splits;
      stretch[t] = timed_ && std::isnan(table[t].back()) ? -1 : count;
    }
    Vector inputs(all.u.cols()), memory = history.Empty();
    int run = 0;  // consecutive usable steps before this one
    for (int t = std::max(0, -shift); t + std::max(1, shift) < table.rows(); ++t) {
      const ConstVectorRef x = table[t].first(states_), next = table[t + 1].first(states_);
      const ConstVectorRef u = table[t + shift].subspan(states_, controls_);
      const bool filled = AllFinite(x) && AllFinite(next) && AllFinite(u) &&
                          std::min({stretch[t], stretch[t + 1], stretch[t + shift]}) >= 0;
      all.dropped += filled ? 0 : 1;
      if (!filled || stretch[t] != stretch[t + 1] || stretch[t] != stretch[t + shift]) {
        run = 0;
        continue;
      }
      Copy(u, inputs);
      Copy(memory, VectorRef(inputs).subspan(controls_));
      if (run >= history.steps()) {
        all.x.AppendRow(x);
        all.u.AppendRow(inputs);
        all.next.AppendRow(next);
        all.ahead.push_back(run - history.steps());  // for now, how many lie behind
      }
      history.Advance(inputs.data() + controls_, x.data(), u.data(), next.data(), memory.data());
      ++run;
    }
  }
  for (int i = all.x.rows() - 1, count = 0; i >= 0; --i) {
    if (std::exchange(all.ahead[i], ++count) == 0) count = 0;
  }
  return all;
}

}  // namespace knr
