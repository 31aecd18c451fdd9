#include "logs.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/linalg.h"
#include "core/require.h"
#include "experiment/config.h"
#include "io/log_reader.h"
#include "knr/core/statistics.h"
#include "model/radians.h"
#include "rates.h"
#include "slow_columns.h"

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
  ReadOptions reading{.is_log = true};
  for (const auto& [named, usual] : {std::pair{options.group, "episode"}, {options.time, "time"}}) {
    if (named.empty() && !std::ranges::contains(columns, usual))
      reading.optional.emplace_back(usual);
    columns.push_back(named.empty() ? usual : named);
  }
  reading.label = columns.end()[-2];
  reading.time = columns.back();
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

// If the groups take turns, as when several machines share a logger, it brings the rows of each
// together and returns true. Long blocks of one group are trajectories of their own.
bool GatherGroups(Matrix& table) {
  constexpr int kLongestTurn = 3, kLongestTimedTurn = 100;
  std::map<double, int> ranks;  // in the order in which they appear
  std::vector<int> rank(table.rows()), order(table.rows());
  int turns = 0, timed = 0;
  for (int t = 0; t < table.rows(); ++t) {
    const double group = table(t, table.cols() - 2);
    rank[t] = std::isnan(group) ? rank[std::max(0, t - 1)]
                                : ranks.emplace(group, ranks.size()).first->second;
    turns += t == 0 || rank[t] != rank[t - 1] ? 1 : 0;
    timed += std::isnan(table[t].back()) ? 0 : 1;
  }
  const int longest = 2 * timed > table.rows() ? kLongestTimedTurn : kLongestTurn;
  if (turns <= 2 * std::ssize(ranks) || table.rows() / turns > longest || ranks.empty())
    return false;
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](int t) { return rank[t]; });
  table = SelectRows(table, order);
  return true;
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
  fields.Add(
      "group", group,
      "A column that tells a file's trajectories apart; by default episode, if there is one.");
  fields.Add("control_shift", control_shift, -1000, 1000,
             "The control that acts between rows t and t + 1 is in row t + this. With auto, fit "
             "finds it, score takes the model's, and imitate takes 0.");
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
    : states_(options.Observations()), controls_(options.Controls()) {
  Require(!files.empty(), "no log is given");
  std::vector<std::string> columns = SplitNames(options.state + "," + options.control);
  std::set<std::string> seen;
  for (const std::string& name : columns) {
    Require(seen.insert(name).second, "the column \"{}\" is named twice in --state and --control",
            name);
  }
  std::string first_timed;
  for (const std::string& file : files) {
    Matrix table = ReadTable(file, columns, options);
    const bool interleaved = GatherGroups(table);
    const double step = TimeStep(table.Cols(table.cols() - 1, 1), file);
    DropEmptyRows(step, table);
    Require(
        SameRate(step, time_step_),
        "{} has the time step {:.3g}, but {} has {:.3g}. A model holds for one rate, so resample "
        "the logs, or fit them apart",
        first_timed, time_step_, file, step);
    if (time_step_ == 0 && step > 0) time_step_ = step, first_timed = file;
    Split(table, step > 0 && (interleaved || !options.time.empty()));
  }
  Require(options.time.empty() || time_step_ > 0,
          "the column \"{}\" seldom increases, so it cannot be the time", options.time);
  for (Recording& recording : recordings_) {
    for (const int j : FillSlowStates(states_, recording.states)) filled_.insert(states_.names[j]);
    for (const int j : FillSlowControls(recording.controls)) filled_.insert(controls_.names[j]);
  }
}

void Logs::Split(const Matrix& table, bool by_time) {
  const int n = states_.size(), m = controls_.size();
  double last_group = std::nan("");  // an empty cell continues it
  for (int t = 0, last_timed = -1; t < table.rows(); ++t) {
    const double time = table[t].back(), group = table(t, n + m);
    bool split = !std::isnan(group) && std::islessgreater(std::exchange(last_group, group), group);
    if (by_time && !std::isnan(time)) {
      const double step =
          last_timed < 0 ? 1
                         : (time - table[last_timed].back()) / time_step_ - (t - last_timed - 1);
      split |= step < kTooSoon || (step > kGap && last_timed == t - 1) || step > 2 * kGap;
      last_timed = t;
    }
    if (split) ++splits_;
    if (split || t == 0) recordings_.emplace_back();
    Recording& recording = recordings_.back();
    recording.states.AppendRow(table[t].first(n));
    recording.controls.AppendRow(table[t].subspan(n, m));
    if (by_time && std::isnan(time))
      Fill(recording.states[recording.states.rows() - 1], std::nan(""));
  }
}

std::int64_t Logs::Dropped(int shift) const {
  std::int64_t dropped = 0;
  for (const auto& [states, controls] : recordings_) {
    for (int t = std::max(0, -shift); t + std::max(1, shift) < states.rows(); ++t) {
      if (!AllFinite(states[t]) || !AllFinite(states[t + 1]) || !AllFinite(controls[t + shift]))
        ++dropped;
    }
  }
  return dropped;
}

}  // namespace knr
