#include "endings.h"

#include <algorithm>
#include <cmath>

#include "core/linalg.h"
#include "knr/core/scalar.h"
#include "knr/core/statistics.h"
#include "samples.h"

namespace knr {
namespace {

// The means of some equal blocks of samples, which cover about the second half, the last first.
// Their number is odd. Means keep noise from passing for motion.
Path LastBlocks(const Path& path) {
  const int rows = path.states.rows(), size = std::max(1, rows / 18);
  const int count = 2 * std::min(4, (rows + 1) / 4) + 1;
  Path blocks{Matrix(count, path.states.cols()), Vector(count)};
  for (int k = 0; k < count * size; ++k) {
    blocks.times[k / size] += path.times[rows - 1 - k] / size;
    for (int j = 0; j < path.states.cols(); ++j)
      blocks.states(k / size, j) += path.states(rows - 1 - k, j) / size;
  }
  return blocks;
}

ConstVectorRef End(const Path& path) { return path.states[path.states.rows() - 1]; }

}  // namespace

Endings::Endings(std::span<const Path> paths, Vector scales, double most_floor)
    : scales_(std::move(scales)) {
  Vector peaks, ends;
  for (const Path& path : paths) {
    double peak = 0;
    for (int t = 0; t < path.states.rows(); ++t) peak = std::max(peak, Size(path.states[t]));
    peaks.push_back(peak);
    ends.push_back(Size(End(path)));
  }
  // Noise, friction or a rounded equilibrium keep all trajectories a little way off.
  const double peak = Median(peaks), usual = 8 * Median(ends);
  near_ = std::clamp(usual, peak / 100, peak / 5);
  far_ = std::sqrt(most_floor) * peak;
  // A few that stall would pass for a slow mode of all. So a first fit leaves out those that end
  // farthest off, and serves to find the ones that the second must leave out.
  const auto fit = [&](const auto& keeps) {
    std::vector<Path> kept;
    for (size_t i = 0; i < paths.size(); ++i) {
      if (keeps(i)) kept.push_back(paths[i]);
    }
    modes_ = MeasureModes(2 * kept.size() > paths.size() ? kept : paths);
  };
  fit([&, most = Quantile(ends, 0.75)](size_t i) { return ends[i] <= most; });
  fit([&](size_t i) { return !Stalls(paths[i]); });
}

bool Endings::Stalls(const Path& path) const {
  if (!EndsBeyond(path, near_)) return false;
  const auto [x, times] = LastBlocks(path);
  const int half = x.rows() / 2;
  if (half == 0 || Size(x[0]) <= near_) return false;
  double late = 0, early = 0;  // the lengths of the last quarter and of the one before
  for (int k = 0; k < 2 * half; ++k) (k < half ? late : early) += Apart(x[k], x[k + 1]);
  // Each further quarter is taken to be shorter by the same ratio. At rest both lengths are noise,
  // hence the upper limit. A fast mode that dies may leave the slowest behind, hence the lower.
  constexpr double kMostRatio = 0.8;
  const double slowest = std::exp(-modes_.least_decay * (times[0] - times[half]));
  const double ratio = std::max(slowest, std::min(late / std::max(early, 1e-300), kMostRatio));
  return late * ratio < (1 - ratio) * Size(x[0]) / 2;
}

bool Endings::EndsFar(const Path& path) const { return EndsBeyond(path, far_); }

double Endings::Apart(ConstVectorRef a, ConstVectorRef b) const {
  double squares = 0;
  for (size_t j = 0; j < a.size(); ++j) squares += Square(scales_[j] * (a[j] - b[j]));
  return std::sqrt(squares);
}

double Endings::Size(ConstVectorRef x) const {
  double squares = 0;
  for (size_t j = 0; j < x.size(); ++j) squares += Square(scales_[j] * x[j]);
  return std::sqrt(squares);
}

bool Endings::EndsBeyond(const Path& path, double distance) const {
  const ConstVectorRef end = End(path);
  if (Size(end) <= distance) return false;
  Vector before(end.size() + 1, 1), expected(end.size());
  if (modes_.map.rows() == 0 ||
      !StateAt(path, path.times.back() - modes_.lag, VectorRef(before).first(end.size())))
    return true;
  AddProduct(1, AsRow(before), modes_.map, AsMutableRow(expected));
  return Apart(end, expected) > Size(end) / 4;
}

}  // namespace knr
