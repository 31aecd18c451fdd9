#include "commands/logs/logs.h"
#include "core/linalg.h"
#include "core/require.h"
#include "experiment/config.h"
#include "io/log_reader.h"
#include "knr/core/threads.h"
#include "sources.h"

namespace knr {

void PathOptions::List(Fields& fields) {
  fields.Add("state", state, "The columns of the state, separated by commas.");
  fields.Add("time", time, "A column of times. Where it starts again, so does a trajectory.");
  fields.Add("angles", angles, "Those of the state's columns that are angles, in radians.");
  fields.Add("group", group, "A column of numbers that tells a file's trajectories apart.");
}

std::vector<Path> ReadPaths(const std::vector<std::string>& files, const PathOptions& options,
                            const Vector& equilibrium, std::int64_t& dropped) {
  const Space space = LogOptions{
      .state = options.state,
      .control = {},
      .angles = options.angles,
      .time = {},
      .group = {}}.Observations();
  const int n = space.size();
  Require(!options.time.empty(), "--time must name the column of times");
  Require(equilibrium.empty() || std::ssize(equilibrium) == n,
          "the equilibrium has {} numbers, for {} states", equilibrium.size(), n);
  std::vector<std::string> columns = space.names;
  columns.push_back(options.time);
  if (!options.group.empty()) columns.push_back(options.group);
  std::vector<Matrix> tables(files.size());
  ParallelFor(static_cast<int>(files.size()),
              [&](int i, int) { tables[i] = ReadColumns(files[i], columns); });

  std::vector<Path> paths;
  for (size_t i = 0; i < files.size(); ++i) {
    const Matrix table = std::move(tables[i]);
    const size_t before = paths.size();
    for (int t = 0, last = -1; t < table.rows(); ++t) {
      const bool same =
          last >= 0 && (options.group.empty() || table[t].back() == table[last].back());
      if (!AllFinite(table[t]) || (same && table(t, n) == table(last, n))) {
        ++dropped;
        continue;
      }
      if (!same || table(t, n) < table(last, n)) paths.emplace_back();
      paths.back().states.AppendRow(table[t].first(n));
      paths.back().times.push_back(table(t, n));
      last = t;
    }
    Require(paths.size() > before, "{} has no usable row", files[i]);
  }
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
