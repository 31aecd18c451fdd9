#include "knr/model/envelope.h"

#include <algorithm>
#include <limits>

#include "core/require.h"

namespace knr {

EnvelopeTracker::EnvelopeTracker(Space declared)
    : reachable_(std::move(declared)),
      sums_(kRows, reachable_.size()),
      range_(2, reachable_.size()) {
  for (int i = 0; i < sums_.cols(); ++i) {
    for (int j = i + 1; j < sums_.cols(); ++j) candidates_.push_back({i, j});
  }
}

void EnvelopeTracker::Add(ConstVectorRef x, ConstVectorRef next, ConstVectorRef target) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kSinglePrecision = 1e-6;
  ++count_;
  for (int i = 0; i < sums_.cols(); ++i) {
    const double slack = kSinglePrecision * std::abs(next[i]),
                 deviation = next[i] - sums_(kMean, i);
    if (next[i] + slack < reachable_.lower[i]) reachable_.lower[i] = -kInfinity;
    if (next[i] - slack > reachable_.upper[i]) reachable_.upper[i] = kInfinity;
    sums_(kLeast, i) = std::min(sums_(kLeast, i), target[i]);
    sums_(kMost, i) = std::max(sums_(kMost, i), target[i]);
    range_(0, i) = std::min(count_ == 1 ? x[i] : range_(0, i), next[i]);
    range_(1, i) = std::max(count_ == 1 ? x[i] : range_(1, i), next[i]);
    sums_(kMean, i) += deviation / count_;
    sums_(kSquares, i) += deviation * (next[i] - sums_(kMean, i));
    sums_(kSquaredChanges, i) +=
        Square(reachable_.IsAngle(i) ? WrapAngle(next[i] - x[i]) : next[i] - x[i]);
  }
  std::erase_if(candidates_, [&](const std::array<int, 2>& pair) {
    return std::abs(Square(next[pair[0]]) + Square(next[pair[1]]) - 1) > kSinglePrecision;
  });
}

Envelope EnvelopeTracker::Get() const {
  constexpr double kMargin = 2;  // in widths of the range seen
  constexpr int kConvincingCount = 8;
  Envelope envelope{reachable_};
  for (int i = 0; i < sums_.cols(); ++i) {
    envelope.least_change.push_back(sums_(kLeast, i) - kMargin * Width(i));
    envelope.most_change.push_back(sums_(kMost, i) + kMargin * Width(i));
  }
  if (count_ < kConvincingCount) return envelope;
  std::vector<int> partners(sums_.cols());
  for (const auto& [a, b] : candidates_) ++partners[a], ++partners[b];
  for (const auto& [a, b] : candidates_) {
    // A state that has never moved, or one that fits two partners, proves no circle.
    if (Width(a) > 0 && Width(b) > 0 && partners[a] == 1 && partners[b] == 1) {
      envelope.circles.push_back({a, b});
    }
  }
  return envelope;
}

Envelope EnvelopeTracker::Tight() const {
  constexpr double kMargin = 0.05;  // so that the range can still grow
  Envelope envelope = Get();
  Space& states = envelope.states;
  for (int i = 0; i < states.size(); ++i) {
    if (states.IsAngle(i)) continue;
    const double margin = kMargin * (range_(1, i) - range_(0, i));
    states.lower[i] = std::max(states.lower[i], std::min(range_(0, i) - margin, states.upper[i]));
    states.upper[i] = std::min(states.upper[i], std::max(range_(1, i) + margin, states.lower[i]));
  }
  return envelope;
}

double EnvelopeTracker::Timescale() const {
  // White noise has the timescale √½. Such an observation has no memory, so it says nothing of how
  // far to plan, and counts only if all are like it.
  constexpr double kMemoryless = 0.85, kLeastRows = 50;
  double least = 0, of_noise = 0;
  for (int i = 0; i < sums_.cols(); ++i) {
    if (!(sums_(kSquares, i) > 0 && sums_(kSquaredChanges, i) > 0)) continue;
    const double steps = std::sqrt(sums_(kSquares, i) / sums_(kSquaredChanges, i));
    double& best = steps < kMemoryless && count_ >= kLeastRows ? of_noise : least;
    if (best == 0 || steps < best) best = steps;
  }
  return least > 0 ? least : of_noise;
}

Record EnvelopeTracker::Save() const {
  std::vector<int> pairs;
  for (const auto& pair : candidates_) pairs.insert(pairs.end(), pair.begin(), pair.end());
  Record record;
  record.Set("lower", reachable_.lower);
  record.Set("upper", reachable_.upper);
  record.Set("count", count_);
  record.Set("sums", sums_);
  record.Set("range", range_);
  record.Set("circles", pairs);
  return record;
}

void EnvelopeTracker::Restore(const Record& record) {
  const int states = sums_.cols();
  reachable_.lower = record.GetVector("lower", states);
  reachable_.upper = record.GetVector("upper", states);
  count_ = record.GetNumber("count");
  sums_ = record.GetMatrix("sums", kRows, states);
  if (record.Has("range")) range_ = record.GetMatrix("range", 2, states);
  const std::vector<int> pairs = record.GetInts("circles");
  for (const int i : pairs) Require(i >= 0 && i < states, "a saved circle has the state {}", i);
  candidates_.clear();
  for (size_t i = 0; i + 1 < pairs.size(); i += 2) candidates_.push_back({pairs[i], pairs[i + 1]});
}

}  // namespace knr
