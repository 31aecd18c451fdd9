#include "knr/model/envelope.h"

#include <algorithm>
#include <cmath>

#include "knr/core/scalar.h"

namespace knr {

EnvelopeTracker::EnvelopeTracker(int states) : least_(states), most_(states), magnitudes_(states) {
  for (int i = 0; i < states; ++i) {
    for (int j = i + 1; j < states; ++j) candidates_.push_back({i, j});
  }
}

void EnvelopeTracker::Add(ConstVectorRef next, ConstVectorRef change) {
  ++count_;
  for (size_t i = 0; i < next.size(); ++i) {
    least_[i] = std::min(least_[i], change[i]);
    most_[i] = std::max(most_[i], change[i]);
    magnitudes_[i] = std::max(magnitudes_[i], std::abs(next[i]));
  }
  // Loose enough for observations in single precision.
  std::erase_if(candidates_, [&](const std::array<int, 2>& pair) {
    return std::abs(Square(next[pair[0]]) + Square(next[pair[1]]) - 1) > 1e-6;
  });
}

Envelope EnvelopeTracker::Get() const {
  constexpr double kMargin = 2;  // in widths of the range seen
  constexpr int kConvincingCount = 8;
  Envelope envelope{least_, most_, {}};
  for (size_t i = 0; i < least_.size(); ++i) {
    envelope.least_change[i] -= kMargin * (most_[i] - least_[i]);
    envelope.most_change[i] += kMargin * (most_[i] - least_[i]);
  }
  for (const auto& pair : candidates_) {
    // A state that has never moved, or one that fits two partners, proves no circle.
    const auto is_telling = [&](int i) {
      const auto has_it = [i](const auto& other) { return other[0] == i || other[1] == i; };
      return most_[i] > least_[i] &&
             std::count_if(candidates_.begin(), candidates_.end(), has_it) == 1;
    };
    if (count_ >= kConvincingCount && is_telling(pair[0]) && is_telling(pair[1])) {
      envelope.circles.push_back(pair);
    }
  }
  return envelope;
}

}  // namespace knr
