#include "logs.h"

#include <algorithm>
#include <set>

#include "knr/core/internal/require.h"
#include "knr/core/linalg.h"
#include "knr/core/statistics.h"
#include "knr/experiment/config.h"
#include "knr/io/log_reader.h"

namespace knr {
namespace {

Space NamedSpace(std::string_view flag, const std::string& list) {
  const std::vector<std::string> names = SplitNames(list);
  Require(!names.empty(), "{} must name at least one column", flag);
  Space space = Space::Unbounded(static_cast<int>(names.size()));
  space.names = names;
  return space;
}

Matrix ReadTable(const std::string& file, std::vector<std::string> columns,
                 const LogOptions& options) {
  if (!options.group.empty()) columns.push_back(options.group);
  if (!options.time.empty()) columns.push_back(options.time);
  if (!options.group.empty() || !options.time.empty()) return ReadColumns(file, columns);
  columns.emplace_back("episode");  // as in knr's own trajectories.csv
  try {
    return ReadColumns(file, columns);
  } catch (const Error&) {
    columns.pop_back();
    return ReadColumns(file, columns);
  }
}

}  // namespace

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
  fields.Add("time", time, "A column of times. A gap or a restart in it splits a trajectory.");
  fields.Add("group", group,
             "A column of numbers that tells a file's trajectories apart; by default episode, if "
             "there is one.");
  fields.Add("control_shift", control_shift, -1000, 1000,
             "The control that acts between rows t and t + 1 is in row t + this.");
}

Space LogOptions::Observations() const {
  Space space = NamedSpace("--state", state);
  for (const std::string& name : SplitNames(angles)) {
    const auto same = [&](const std::string& other) {
      return NormalizedName(other) == NormalizedName(name);
    };
    auto found = std::find(space.names.begin(), space.names.end(), name);
    if (found == space.names.end())
      found = std::find_if(space.names.begin(), space.names.end(), same);
    if (found == space.names.end()) FailUnknown("state column in --angles:", name, space.names);
    if (const auto i = static_cast<int>(found - space.names.begin()); !space.IsAngle(i))
      space.angles.push_back(i);
  }
  return space;
}

Space LogOptions::Controls() const { return NamedSpace("--control", control); }

Logs::Logs(const std::vector<std::string>& files, const LogOptions& options)
    : states_(options.Observations().size()), controls_(options.Controls().size()) {
  Require(!files.empty(), "no log is given");
  std::vector<std::string> columns = SplitNames(options.state + "," + options.control);
  std::set<std::string> seen;
  for (const std::string& name : columns) {
    Require(seen.insert(name).second, "the column \"{}\" is named twice in --state and --control",
            name);
  }
  Vector steps;
  for (const std::string& file : files) {
    const Matrix& table = tables_.emplace_back(ReadTable(file, columns, options));
    for (int t = 1; !options.time.empty() && t < table.rows(); ++t) {
      const double step = table[t].back() - table[t - 1].back();
      if (step > 0) steps.push_back(step);
    }
  }
  if (options.time.empty()) return;
  Require(!steps.empty(), "the column \"{}\" never increases, so it cannot be the time",
          options.time);
  time_step_ = Quantile(std::move(steps), 0.5);
}

Transitions Logs::Pair(int shift, const History& history) const {
  constexpr double kGap = 1.5;  // in median steps
  Transitions all{
      Matrix(0, states_), Matrix(0, controls_ + history.size()), Matrix(0, states_), {}};
  for (const Matrix& table : tables_) {
    // Rows of one stretch have no gap or restart between them. A row with no time is in none.
    std::vector<int> stretch(table.rows());
    const bool timed = time_step_ > 0;
    const int group = states_ + controls_;
    double last_group = std::nan("");  // an empty cell continues it
    for (int t = 0, count = 0; t < table.rows(); ++t) {
      const double step = t == 0 || !timed ? time_step_ : table[t].back() - table[t - 1].back();
      bool split = timed && (step <= 0 || step > kGap * time_step_);
      if (table.cols() > group + (timed ? 1 : 0) && !std::isnan(table(t, group)))
        split |= std::islessgreater(std::exchange(last_group, table(t, group)), table(t, group));
      if (split || std::isnan(step)) ++count;
      if (split) ++all.splits;
      stretch[t] = timed && std::isnan(table[t].back()) ? -1 : count;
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
