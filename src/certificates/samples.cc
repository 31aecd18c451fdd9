#include "samples.h"

#include <algorithm>
#include <cmath>

#include "core/linalg.h"
#include "knr/core/statistics.h"
#include "knr/core/threads.h"
#include "smoothing.h"

namespace knr {

double Distance(ConstVectorRef row, int states) {
  return std::sqrt(std::ssize(row) == states
                       ? Dot(row, row)
                       : SquaredDistance(row.first(states), row.last(states)));
}

bool StateAt(const Path& path, double time, VectorRef state) {
  const auto& [x, times] = path;
  if (x.rows() == 1) return Copy(x[0], state), time == times[0];
  const auto after = std::lower_bound(times.begin() + 1, times.end() - 1, time);
  const int t = static_cast<int>(after - times.begin());
  const double share = (time - times[t - 1]) / (times[t] - times[t - 1]);
  for (int j = 0; j < x.cols(); ++j) state[j] = std::lerp(x(t - 1, j), x(t, j), share);
  return share > -0.01 && share < 1.01;
}

Path Deviation(Path path, int states) {
  if (path.states.cols() == states) return path;
  Matrix x(path.states.Cols(0, states));
  for (int t = 0; t < x.rows(); ++t) {
    for (int j = 0; j < states; ++j) x(t, j) -= path.states(t, states + j);
  }
  return {std::move(x), std::move(path.times)};
}

Samples MakeSamples(const Path& path, int states, Difference difference, int window, bool trim,
                    bool start) {
  const Smoothed smoothed = difference.discrete ? Smoothed() : Smooth(path, window, trim);
  const Matrix& x = difference.discrete ? path.states : smoothed.states;
  const int stride = difference.discrete ? difference.stride : 0;
  const double longest = difference.discrete ? LongestStep(path.times, true) : 0;
  std::vector<int> rows;  // those with no gap before the row `stride` later
  for (int t = 0, since_gap = 0; t < x.rows(); ++t, ++since_gap) {
    if (difference.discrete && t > 0 && path.times[t] - path.times[t - 1] > longest) since_gap = 0;
    if (since_gap >= stride) rows.push_back(t - stride);
  }
  const int count = static_cast<int>(rows.size());
  Samples samples{Matrix(2 * count, x.cols()), Vector(count)};
  for (int i = 0; i < count; ++i) {
    const int t = rows[i];
    samples.distances[i] = Distance(x[t], states);
    for (int j = 0; j < x.cols(); ++j) {
      const double half = difference.discrete ? 0 : smoothed.slopes(t, j) * difference.span / 2;
      samples.points(2 * i, j) = x(t, j) - half;
      samples.points(2 * i + 1, j) = x(t + stride, j) + half;
    }
  }
  if (start) {
    for (int i = 0; i < 2; ++i) samples.points.AppendRow(path.states[0]);
    samples.distances.push_back(Distance(path.states[0], states));
  }
  return samples;
}

std::vector<Vector> ValuesOf(const Potential& potential, std::span<const Samples> samples) {
  std::vector<Vector> values(samples.size());
  std::vector<Scratch> scratch(ThreadCount());
  ParallelForIf(potential.batching() == Batching::kTiles, static_cast<int>(samples.size()),
                [&](int i, int thread) {
                  values[i].resize(samples[i].points.rows());
                  potential.Values(samples[i].points, values[i], scratch[thread]);
                });
  return values;
}

Vector GatheringElsewhere(std::span<const Path> paths, double peak) {
  const int count = static_cast<int>(paths.size());
  Matrix starts, ends;
  for (const Path& path : paths) {
    starts.AppendRow(path.states[0]);
    ends.AppendRow(path.states[path.states.rows() - 1]);
  }
  const auto middle = [](const Matrix& points) {
    Vector medians(points.cols());
    for (int j = 0; j < points.cols(); ++j)
      medians[j] = Quantile(Matrix(points.Cols(j, 1)).values(), 0.5);
    return medians;
  };
  const Vector from = middle(starts), to = middle(ends);
  Vector squares(count);
  for (int i = 0; i < count; ++i) squares[i] = SquaredDistance(ends[i], to);
  const double least = std::max({Quantile(squares, 0.5), Dot(from, from) / 4, Square(peak / 10)});
  return Dot(to, to) > least ? to : Vector();
}

double RestingDistance(std::span<const Path> paths) {
  Vector distances, moves;
  for (const auto& [x, times] : paths) {
    const ConstVectorRef last = x[x.rows() - 1];
    distances.push_back(Dot(last, last));
    moves.push_back(SquaredDistance(last, x[(x.rows() - 1) * 3 / 4]));
  }
  const double distance = std::sqrt(Median(distances));
  return std::sqrt(Median(moves)) < distance / 4 ? distance : 0;
}

Motion MeasureMotion(std::span<const Path> paths, int states, bool discrete) {
  Motion motion{Vector(states), Matrix(0, states)};
  Vector peaks, decays, times, endings, rests;
  for (const Path& path : paths.first(std::min<size_t>(paths.size(), 300))) {
    const Matrix& x = path.states;
    Vector distances(x.rows());
    for (int t = 0; t < x.rows(); ++t) distances[t] = Distance(x[t], states);
    const auto peak = std::max_element(distances.begin(), distances.end());
    if (*peak == 0) continue;
    // Only until it is a twentieth of the peak, since noise may then keep it up.
    const auto end =
        std::find_if(peak, distances.end() - 1, [&](double d) { return d < *peak / 20; });
    const int from = static_cast<int>(peak - distances.begin()),
              to = static_cast<int>(end - distances.begin());
    const auto between = [&](int a, int b) {
      return discrete ? b - a : path.times[b] - path.times[a];
    };
    peaks.push_back(*peak);
    rests.push_back(distances.back());
    endings.push_back(distances.back() / std::max(distances[0], 1e-300));
    decays.push_back(
        to > from ? 2 * std::log(*peak / std::max(*end, *peak / 1000)) / between(from, to) : 0);
    for (int t = 0; t < std::max(to, 1); t += 1 + to / 8) {
      motion.points.AppendRow(x[t].first(states));
      const double moved = std::sqrt(SquaredDistance(x[t], x[t + 1]));
      if (moved > 0) times.push_back(between(t, t + 1) * std::sqrt(Dot(x[t], x[t])) / moved);
    }
  }
  const Matrix columns = Transposed(motion.points);
  for (int j = 0; j < states; ++j) {
    const double squares = Dot(columns[j], columns[j]);
    motion.scales[j] = squares > 1e-200 ? std::sqrt(columns.cols() / squares) : 1;
  }
  motion.time = times.empty() ? 1 : std::max(Quantile(times, 0.5), 1e-100);
  if (peaks.empty()) return motion;
  motion.peak = Quantile(peaks, 0.5);
  motion.decay = Quantile(decays, 0.5);
  motion.rest = Quantile(rests, 0.5) / motion.peak;
  motion.shrinks = Quantile(endings, 0.5) < 1 && motion.decay > 0;
  return motion;
}

}  // namespace knr
