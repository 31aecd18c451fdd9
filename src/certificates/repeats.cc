#include "repeats.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <ranges>

#include "knr/certificates/bounds.h"
#include "knr/core/statistics.h"
#include "samples.h"

namespace knr {
namespace {

// Distances are the largest difference in any state, as a share of that state's typical range.
constexpr double kRoundingError = 1e-11, kLargestError = 1.0 / 64;

// Where on an earlier trajectory a repeat begins.
enum class Place : std::uint8_t { kStart, kAnySample, kAfterEnd };

struct Match {
  double distance = std::numeric_limits<double>::infinity();
  int earlier = -1;
  double delay = 0;    // from the earlier trajectory's start to this one's
  bool still = false;  // whether it hardly moves, so that it matches any run that comes to rest
};

// For each state, how far the trajectory gets from where it ends.
Vector Ranges(const Matrix& x) {
  Vector ranges(x.cols());
  for (int t = 0; t < x.rows(); ++t) {
    for (int j = 0; j < x.cols(); ++j)
      ranges[j] = std::max(ranges[j], std::abs(x(t, j) - x(x.rows() - 1, j)));
  }
  return ranges;
}

// The sample that would follow the last, on the parabola through the last three.
Path NextSample(const Path& path) {
  const auto& [x, times] = path;
  const int last = x.rows() - 1, first = std::max(0, last - 2);
  Path next{Matrix(1, x.cols()), {2 * times[last] - times[last - 1]}};
  for (int t = first; t <= last; ++t) {
    double weight = 1;
    for (int other = first; other <= last; ++other) {
      if (other != t) weight *= (next.times[0] - times[other]) / (times[t] - times[other]);
    }
    for (int j = 0; j < x.cols(); ++j) next.states(0, j) += weight * x(t, j);
  }
  return next;
}

// A trajectory, and how near the others come to it.
struct Probe {
  double reach = 0;  // up to which they were looked for
  double step = 0;   // from its first sample to its second, if it may match any sample
  Vector distances;  // sorted

  std::ptrdiff_t Within(double distance) const {
    return std::ranges::upper_bound(distances, distance) - distances.begin();
  }
};

// Whether there are copies with an error of up to r, beside those that are `known` to be nearer.
//
// Take the probes that have neighbours within k·r. Call one isolated if most of those are
// within r. Independent starts are spread along a line at least, so that this has a chance of about
// 1/k at most. Copies are shown if far more are isolated.
bool ShowCopies(std::span<const Probe> probes, size_t paths, double known, double r, double k) {
  constexpr double kFalseAlarm = 1e-5, kSmallError = 1e-3, kCrowd = 1.0 / 16;
  std::vector<const Probe*> open;
  double neighbours = 0;
  for (const Probe& probe : probes) {
    if (probe.distances[0] < known || probe.distances[0] > k * r || probe.reach < k * r) continue;
    open.push_back(&probe);
    neighbours += static_cast<double>(probe.Within(k * r));
  }
  // Where many starts share an orbit, as with one state, each is within half a step of a sample of
  // the others. Only smaller distances then tell anything.
  if (neighbours > kCrowd * static_cast<double>(paths * open.size()))
    std::erase_if(open, [&](const Probe* probe) { return probe->step / 2 < k * r; });
  const auto isolated = std::ranges::count_if(open, [&](const Probe* probe) {
    // Noise keeps all copies about equally far apart. A narrow range of starts does not.
    return 2 * probe->Within(r) > probe->Within(k * r) &&
           (r < kSmallError || probe->distances[0] > r / 4);
  });
  const auto count = std::ssize(open);
  return isolated > 0 && 1 - BinomialBound(count - isolated, count, kFalseAlarm) > 1 / k;
}

class Matcher {
 public:
  Matcher(std::span<const Path* const> paths, const std::function<void()>& poll)
      : paths_(paths), poll_(poll), sizes_(paths.size()) {
    Matrix ranges;
    for (const Path* path : paths) ranges.AppendRow(Ranges(path->states));
    // A high quantile, since many pieces of a run may come from its quiet end.
    for (int j = 0; j < ranges.cols(); ++j)
      weights_.push_back(Quantile(Matrix(ranges.Cols(j, 1)).values(), 0.9));
    // A state that hardly moves may hold nothing but the error of a copy.
    const double least = std::max(1e-3 * std::ranges::max(weights_), 1e-200);
    for (double& weight : weights_) weight = 1 / std::max(weight, least);
    double widest = 0;
    for (int j = 0; j < ranges.cols(); ++j) {
      Vector starts;
      for (const Path* path : paths) starts.push_back(weights_[j] * path->states(0, j));
      const double spread = Quantile(starts, 0.75) - Quantile(starts, 0.25);
      if (spread > widest) widest = spread, sorted_by_ = j;
      for (int i = 0; i < ranges.rows(); ++i)
        sizes_[i] = std::max(sizes_[i], weights_[j] * ranges(i, j));
    }
  }

  // For each trajectory, the nearest one that it repeats.
  std::vector<Match> Matches(Place place) const {
    const double tolerance = Tolerance(place);
    std::vector<Match> matches(paths_.size());
    Visit(
        place, paths_.size(), tolerance,
        [&](int later, int earlier) {
          // Of two copies, the first stays. For a still trajectory, any match will do.
          return matches[later].still || (place == Place::kStart && earlier > later)
                     ? 0
                     : std::min(tolerance, matches[later].distance);
        },
        [&](int later, const Match& match) {
          matches[later] = match;
          matches[later].still = sizes_[later] < 8 * tolerance;
        });
    return matches;
  }

 private:
  // The error of the copies, if there are any.
  double Tolerance(Place place) const {
    constexpr size_t kProbes = 300;
    const auto reach = [&](int i) { return std::min(4 * kLargestError, sizes_[i] / 4); };
    std::vector<std::vector<Match>> neighbours(paths_.size());
    Visit(
        place, kProbes, 4 * kLargestError, [&](int later, int) { return reach(later); },
        [&](int later, const Match& match) {
          std::vector<Match>& found = neighbours[later];
          if (found.empty() || found.back().earlier != match.earlier) found.push_back(match);
          if (match.distance < found.back().distance) found.back() = match;
        });
    std::vector<Probe> probes;
    for (const auto& [i, found] : std::views::enumerate(neighbours)) {
      if (found.empty()) continue;
      auto distances = found | std::views::transform(&Match::distance) | std::ranges::to<Vector>();
      std::ranges::sort(distances);
      const Matrix& x = paths_[i]->states;
      const double step = place == Place::kAnySample ? Apart(x[0], x[1]) : 1;
      probes.push_back({reach(static_cast<int>(i)), step, std::move(distances)});
    }

    double tolerance = kRoundingError;
    constexpr int kRungs = 3;  // for each doubling
    for (int rung = kRungs * std::ilogb(kRoundingError); rung <= kRungs * std::ilogb(kLargestError);
         ++rung) {
      const double r = std::exp2(static_cast<double>(rung) / kRungs);
      for (const double k : {3.0, 16.0, 256.0, 65536.0, 1e7}) {
        if (ShowCopies(probes, paths_.size(), tolerance, r, k)) tolerance = 2 * r;
      }
    }
    return tolerance;
  }

  // Calls found(later, match) for each match that is nearer than limit(later, earlier), which is at
  // most `reach`. Up to `count` of the trajectories are tried as the later one.
  template <typename Limit, typename Found>
  void Visit(Place place, size_t count, double reach, const Limit& limit,
             const Found& found) const {
    const auto key = [&](const Path& path, int row) {
      return weights_[sorted_by_] * path.states(row, sorted_by_);
    };
    std::vector<std::pair<double, int>> starts;
    count = std::min(count, paths_.size());
    for (size_t k = 0; k < count; ++k) {
      const size_t i = k * paths_.size() / count;
      starts.emplace_back(key(*paths_[i], 0), i);
    }
    std::ranges::sort(starts);
    for (int earlier = 0; earlier < std::ssize(paths_); ++earlier) {
      if (poll_ && earlier % 256 == 0) poll_();
      const Path& whole = *paths_[earlier];
      const Path next = place == Place::kAfterEnd ? NextSample(whole) : Path{};
      const Path& path = place == Place::kAfterEnd ? next : whole;
      for (int row = 0; row < (place == Place::kStart ? 1 : path.states.rows()); ++row) {
        const double at = key(path, row);
        for (auto start = std::ranges::lower_bound(starts, std::pair(at - reach, 0));
             start != starts.end() && start->first <= at + reach; ++start) {
          const int later = start->second;
          const double most = limit(later, earlier);
          if (later == earlier || !(Apart(path.states[row], paths_[later]->states[0]) < most))
            continue;
          const double distance = Mismatch(path, row, *paths_[later], most);
          if (distance < most) found(later, {distance, earlier, path.times[row] - whole.times[0]});
        }
      }
    }
  }

  double Apart(ConstVectorRef a, ConstVectorRef b) const {
    double most = 0;
    for (size_t j = 0; j < a.size(); ++j)
      most = std::max(most, weights_[j] * std::abs(a[j] - b[j]));
    return most;
  }

  // How far `later` is from `earlier`, if it begins at `row` of that. It stops at `most`. Where
  // noise is allowed for, a few samples from all over the overlap say as much as all.
  double Mismatch(const Path& earlier, int row, const Path& later, double most) const {
    const int overlap = std::min(later.states.rows(), earlier.states.rows() - row);
    const int stride = most > kRoundingError ? overlap / 16 : 0;
    Vector state(weights_.size());
    double distance = 0;
    for (int t = 0; t < overlap && distance < most; t += 1 + std::min(t, stride)) {
      const double elapsed = later.times[t] - later.times[0];
      if (!StateAt(earlier, earlier.times[row] + elapsed, state)) break;
      distance = std::max(distance, Apart(state, later.states[t]));
    }
    return distance;
  }

  std::span<const Path* const> paths_;
  const std::function<void()>& poll_;
  Vector weights_;     // one over each state's typical range
  Vector sizes_;       // how far each trajectory moves
  int sorted_by_ = 0;  // the state in which the starts differ most
};

using Pieces = std::vector<std::pair<double, int>>;  // (delay, index), by delay

// For each trajectory that begins a run, the run's other pieces. Still
// pieces are left out, since they may be of another run.
std::vector<std::optional<Pieces>> Runs(std::vector<Match> matches) {
  // Follows the matches back. On the way it shortens them, and cuts one that closes a loop.
  std::vector<std::optional<Pieces>> runs(matches.size());
  std::vector<int> visitor(matches.size(), -1), chain;
  for (int i = 0; i < std::ssize(matches); ++i) {
    int first = i;
    for (chain.clear(); matches[first].earlier >= 0; first = matches[first].earlier) {
      visitor[first] = i;
      if (visitor[matches[first].earlier] == i) {
        matches[first] = {};
        break;
      }
      chain.push_back(first);
    }
    double delay = 0;
    for (const int piece : chain | std::views::reverse) {
      delay += matches[piece].delay;
      matches[piece].earlier = first;
      matches[piece].delay = delay;
    }
    if (!runs[first]) runs[first].emplace();
    if (first != i && !matches[i].still) runs[first]->emplace_back(delay, i);
  }
  for (auto& pieces : runs) {
    if (pieces) std::ranges::sort(*pieces);
  }
  return runs;
}

// Appends the samples of `piece` that come after the end of `run`.
void Extend(Path& run, const Path& piece, double delay) {
  const double end = run.times.back() + (piece.times[1] - piece.times[0]) / 2;
  for (int t = 0; t < piece.states.rows(); ++t) {
    const double time = run.times[0] + delay + (piece.times[t] - piece.times[0]);
    if (time <= std::max(end, run.times.back())) continue;
    run.states.AppendRow(piece.states[t]);
    run.times.push_back(time);
  }
}

}  // namespace

DistinctPaths::DistinctPaths(const std::vector<Path>& paths, const CertifyOptions& options)
    : sources_(paths.size()) {
  for (const Path& path : paths) paths_.push_back(&path);
  std::iota(sources_.begin(), sources_.end(), 0);
  if (options.independent) return;
  // Each place has its own tolerance: a start comes near any sample far more often than a start.
  for (const Place place : {Place::kStart, Place::kAnySample, Place::kAfterEnd}) {
    const auto runs = Runs(Matcher(paths_, options.poll).Matches(place));
    std::vector<const Path*> kept;
    std::vector<int> sources;
    for (const auto& [first, pieces] : std::views::enumerate(runs)) {
      if (!pieces) continue;
      kept.push_back(pieces->empty() ? paths_[first] : &joined_.emplace_back(*paths_[first]));
      sources.push_back(sources_[first]);
      for (const auto& [delay, i] : *pieces) Extend(joined_.back(), *paths_[i], delay);
    }
    paths_ = std::move(kept);
    sources_ = std::move(sources);
  }
}

}  // namespace knr
