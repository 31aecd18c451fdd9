#include "validation.h"

#include <bit>

#include "clues.h"
#include "core/linalg.h"
#include "model/coverage.h"
#include "model/free_run.h"
#include "model/standardize.h"

namespace knr {
namespace {

constexpr int kKinds = 3, kKnownRows = 50;
constexpr double kShares[kKinds] = {0.5, 0.3, 0.2};  // of the score, from the longest runs down

}  // namespace

Validation::Validation(Recordings recordings, const Space& observations)
    : recordings_(recordings), offsets_{0}, period_(Period(recordings)) {
  constexpr int kLongest = 8192, kShortest = 4, kShorterBy = 8, kSample = 4000;
  for (const Recording& recording : recordings)
    offsets_.push_back(offsets_.back() + recording.states.rows());
  const History none(observations, Space::Unbounded(recordings[0].controls.cols()), 0);
  const Matrix sample = Pair(recordings, {none}, kSample).x;
  for (const InputColumn& column : StandardColumns(Space::Unbounded(sample.cols()), sample))
    spreads_.push_back(column.scale > 0 ? 1 / column.scale : 0);

  // The longest runs that there can be. Each may start from known rows of the fold before it.
  std::vector<Window> stretches;
  int longest = 0;
  for (int r = 0; r < std::ssize(recordings); ++r) {
    const Recording& recording = recordings[r];
    for (int t = 0, since = 0; t < recording.states.rows(); ++t) {
      if (!AllFinite(recording.controls[t])) {
        since = t + 1;
        continue;
      }
      if (t == since || FoldOf(r, t) != stretches.back().fold) {
        const int known = std::min(t - since, kKnownRows);
        stretches.push_back({r, t - known, known, known, FoldOf(r, t), 0});
      }
      longest = std::max(longest, ++stretches.back().rows);
    }
  }
  for (int kind = 0, length = std::min(longest, kLongest); kind < kKinds;
       ++kind, length /= kShorterBy)
    AddWindows(stretches, kind, std::max(length, kShortest));
}

void Validation::AddWindows(const std::vector<Window>& stretches, int kind, int length) {
  constexpr int kMostWindows = 100, kMostRows = 32'768;
  std::vector<Window> all;
  for (const Window& stretch : stretches) {
    const int end = stretch.first + stretch.rows;
    const int known = std::max(stretch.known, std::clamp(stretch.rows / 4, 1, kKnownRows));
    for (int t = stretch.first + known; t < end; t += length) {
      const int first = std::max(stretch.first, t - kKnownRows);
      if (AllFinite(recordings_[stretch.recording].states[t - 1]))
        all.push_back({stretch.recording, first, t - first, std::min(t + length, end) - first,
                       stretch.fold, kind});
    }
  }
  for (const int i :
       EvenlySpaced(static_cast<int>(all.size()), std::min(kMostWindows, kMostRows / length)))
    windows_.push_back(all[i]);
}

int Validation::FoldOf(int recording, int row) const {
  return static_cast<int>((offsets_[recording] + row) % period_ * kFolds / period_);
}

std::vector<int> Validation::FoldsOf(const Transitions& data) const {
  std::vector<int> folds;
  folds.reserve(data.size());
  for (const auto& [recording, row] : data.origins) folds.push_back(FoldOf(recording, row));
  return folds;
}

Transitions Validation::Without(int fold, const Transitions& data) const {
  const std::vector<int> folds = FoldsOf(data);
  std::vector<int> kept;
  for (int i = 0; i < data.size(); ++i) {
    if (folds[i] != fold) kept.push_back(i);
  }
  return data.Select(kept);
}

Validation::Result Validation::Judge(const Pairing& pairing, const NoiseLevels& noise,
                                     const std::function<DynamicsPtr(int)>& dynamics) const {
  constexpr double kLost = 4, kExact = 1e-5;  // in deviations of the state
  const Space& space = pairing.history.observation_space();
  const int n = space.size();
  // Sums of squared errors, with their counts in the last column.
  Matrix by_kind(kKinds, n + 1), by_time(0, n + 1);
  for (int fold = 0; fold < kFolds; ++fold) {
    Filter filter(pairing.history, dynamics(fold), noise);
    for (const Window& window : windows_) {
      if (window.fold != fold) continue;
      const Recording& recording = recordings_[window.recording];
      const ConstMatrixRef states = recording.states.Rows(window.first, window.rows);
      const Matrix run = FreeRun{pairing.history, pairing.shift, pairing.stride}.States(
          states.Rows(0, window.known), recording.controls.Rows(window.first, window.rows), filter);
      for (int t = 0; t < run.rows(); ++t) {
        if (!AllFinite(states[window.known + t])) continue;
        const int level = std::bit_width(t + 1U) - 1;
        by_time.Resize(std::max(by_time.rows(), level + 1));
        for (int j = 0; j <= n; ++j) {
          const double size =
              j == n
                  ? 1
                  : std::fmin(std::abs(space.Difference(j, run(t, j), states(window.known + t, j))),
                              kLost * spreads_[j]);
          by_kind(window.kind, j) += Square(size), by_time(level, j) += Square(size);
        }
      }
    }
  }

  Result result{0, Matrix(by_time.rows(), n)};
  for (int j = 0; j < n; ++j) {
    for (int kind = 0; kind < kKinds && spreads_[j] > 0; ++kind) {
      const double error = std::sqrt(by_kind(kind, j) / std::max(1.0, by_kind(kind, n)));
      result.score += std::log(std::hypot(error, kExact * spreads_[j])) * kShares[kind] / n;
    }
    double largest = 0;
    for (int level = 0; level < by_time.rows(); ++level) {
      largest = std::max(largest, std::sqrt(by_time(level, j) / std::max(1.0, by_time(level, n))));
      result.errors(level, j) = largest;
    }
  }
  return result;
}

}  // namespace knr
