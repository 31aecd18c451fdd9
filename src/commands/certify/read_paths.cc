#include <algorithm>
#include <cmath>
#include <utility>

#include "commands/logs/logs.h"
#include "core/linalg.h"
#include "core/require.h"
#include "experiment/config.h"
#include "io/log_reader.h"
#include "knr/core/threads.h"
#include "sources.h"

namespace knr {
namespace {

// Rows between two restarts of the time or changes of the group.
struct Stretch {
  Path path;
  std::vector<bool> after_empty_row;
};

// Whether row t is farther from the last row of `path` than the system could have gone. The measure
// is its greatest speed over the last quarter of `path`.
bool Jumps(const Space& space, const Path& path, const Path& all, int t) {
  constexpr double kMargin = 4;
  const auto speed = [&](int to, int j) {
    const double change = all.states(to, j) - all.states(to - 1, j);
    return std::abs(std::ranges::contains(space.angles, j) ? WrapAngle(change) : change) /
           (all.times[to] - all.times[to - 1]);
  };
  const int steps = (path.states.rows() + 2) / 4;
  for (int j = 0; j < space.size() && steps > 0; ++j) {
    double fastest = 0;
    for (int k = 1; k <= steps; ++k) fastest = std::max(fastest, speed(t - k, j));
    // A sensor at rest may flicker, so the jump must also be a fair share of the state's range.
    const auto [low, high] = std::ranges::minmax(Matrix(path.states.Cols(j, 1)).values());
    const double least = (high - low) / 10 / (all.times[t] - all.times[t - 1]);
    if (speed(t, j) > std::max(kMargin * fastest, least)) return true;
  }
  return false;
}

// Appends the trajectories of a recording. What follows a gap is a start
// of its own only if the state jumps, since a bound that counted the parts of one run would be too
// small. With `one_run` it never is.
void SplitAtGaps(const Stretch& recording, const Space& space, bool one_run,
                 std::vector<Path>& paths) {
  const Path& all = recording.path;
  constexpr int kLeastRows = 5;  // that a trajectory needs
  const double longest = LongestStep(all.times, false), usual = LongestStep(all.times, true);
  double delay = 0;
  paths.emplace_back();
  for (int t = 0; t < all.states.rows(); ++t) {
    const double step = t > 0 ? all.times[t] - all.times[t - 1] : 0;
    // An empty row stands for a lost sample, unless the times show that none was lost.
    const bool gap = step > (recording.after_empty_row[t] ? usual : longest);
    if (gap && step <= longest) delay += longest;  // so that no later stage steps across it
    if (gap && !one_run &&
        std::min(paths.back().states.rows(), all.states.rows() - t) >= kLeastRows &&
        Jumps(space, paths.back(), all, t)) {
      paths.emplace_back();
    }
    paths.back().states.AppendRow(all.states[t]);
    paths.back().times.push_back(all.times[t] + delay);
  }
}

// The steps of the paths, as those of a system whose control is always 0.
Transitions StepsOf(const std::vector<Path>& paths) {
  Transitions steps;
  for (const Path& path : paths) {
    for (int t = 1; t < path.states.rows(); ++t) {
      steps.x.AppendRow(path.states[t - 1]);
      steps.next.AppendRow(path.states[t]);
    }
  }
  steps.u = Matrix(steps.x.rows(), 1);
  return steps;
}

}  // namespace

void PathOptions::List(Fields& fields) {
  fields.Add("state", state, "The columns of the state, separated by commas.");
  fields.Add("time", time, "A column of times. Where it starts again, so does a trajectory.");
  fields.Add("angles", angles, "Those of the state's columns that are angles, in radians.");
  fields.Add("degrees", degrees, "Those that are angles in degrees. They are turned into radians.");
  fields.Add("group", group, "A column that tells a file's trajectories apart.");
}

std::vector<Path> ReadPaths(const std::vector<std::string>& files, const PathOptions& options,
                            const Vector& equilibrium, std::int64_t& dropped) {
  const LogOptions log{
      .state = options.state, .angles = options.angles, .degrees = options.degrees};
  const Space space = log.Observations();
  const int n = space.size();
  Require(!options.time.empty(), "--time must name the column of times");
  Require(equilibrium.empty() || std::ssize(equilibrium) == n,
          "the equilibrium has {} numbers, for {} states", equilibrium.size(), n);
  std::vector<std::string> columns = space.names;
  columns.push_back(options.time);
  if (!options.group.empty()) columns.push_back(options.group);
  std::vector<Matrix> tables(files.size());
  ParallelFor(static_cast<int>(files.size()), [&](int i, int) {
    tables[i] = ReadColumns(files[i], columns,
                            {.is_log = true, .time = options.time, .label = options.group});
  });

  std::vector<Path> paths;
  for (size_t i = 0; i < files.size(); ++i) {
    Matrix table = std::move(tables[i]);
    log.ToRadians(table);
    std::vector<Stretch> recordings;
    bool after_empty_row = false;
    for (int t = 0, last = -1; t < table.rows(); ++t) {
      if (std::ranges::all_of(table[t], [](double cell) { return std::isnan(cell); })) {
        after_empty_row = true;
        continue;
      }
      const bool same =
          last >= 0 && (options.group.empty() || table[t].back() == table[last].back());
      if (!AllFinite(table[t]) || (same && table(t, n) == table(last, n))) {
        ++dropped;
        continue;
      }
      if (!same || table(t, n) < table(last, n)) recordings.emplace_back();
      Stretch& recording = recordings.back();
      recording.path.states.AppendRow(table[t].first(n));
      recording.path.times.push_back(table(t, n));
      recording.after_empty_row.push_back(std::exchange(after_empty_row, false));
      last = t;
    }
    Require(!recordings.empty(), "{} has no usable row", files[i]);
    for (const Stretch& recording : recordings)
      SplitAtGaps(recording, space, !options.group.empty(), paths);
  }
  if (!space.angles.empty()) RequireRadians(StepsOf(paths), log);
  // Angles are made continuous, on the turn that ends nearest to the equilibrium.
  for (Path& path : paths) {
    for (const int j : space.angles) {
      double later = equilibrium.empty() ? 0 : equilibrium[j];
      for (int t = path.states.rows() - 1; t >= 0; --t)
        later = path.states(t, j) = later + WrapAngle(path.states(t, j) - later);
    }
  }
  return paths;
}

}  // namespace knr
