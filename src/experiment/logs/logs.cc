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

}  // namespace

void LogOptions::List(Fields& fields) {
  fields.Add("state", state, "The columns of the state, separated by commas.");
  fields.Add("control", control, "The columns of the control.");
  fields.Add("angles", angles, "Those of the state's columns that are angles, in radians.");
  fields.Add("time", time, "A column of times. A gap or a restart in it splits a trajectory.");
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
  if (!options.time.empty()) columns.push_back(options.time);
  Vector steps;
  for (const std::string& file : files) {
    const Matrix& table = tables_.emplace_back(ReadColumns(file, columns));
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
    for (int t = 0, count = 0; time_step_ > 0 && t < table.rows(); ++t) {
      const double step = t == 0 ? time_step_ : table[t].back() - table[t - 1].back();
      if (!(step > 0 && step <= kGap * time_step_)) ++count;
      if (step <= 0 || step > kGap * time_step_) ++all.splits;
      stretch[t] = std::isnan(table[t].back()) ? -1 : count;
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
