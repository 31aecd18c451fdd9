#include "extent.h"

namespace knr {

double Extent::Unwrapped(ConstVectorRef z, int j) const {
  const double middle = (least_[j] + most_[j]) / 2;
  return inputs_.IsAngle(j) ? middle + WrapAngle(z[j] - middle) : z[j];
}

void Extent::Add(ConstMatrixRef z, ConstMatrixRef targets) {
  for (int i = 0; i < z.rows; ++i) {
    if (least_.empty()) {
      least_ = most_ = Vector(std::from_range, z[i]);
      least_target_ = most_target_ = Vector(std::from_range, targets[i]);
    }
    for (int j = 0; j < z.cols; ++j) {
      const double value = Unwrapped(z[i], j);
      least_[j] = std::min(least_[j], value);
      most_[j] = std::max(most_[j], value);
    }
    for (int j = 0; j < targets.cols; ++j) {
      least_target_[j] = std::min(least_target_[j], targets(i, j));
      most_target_[j] = std::max(most_target_[j], targets(i, j));
    }
  }
}

void Extent::Reset(ConstMatrixRef z, ConstMatrixRef targets) {
  least_.clear();
  Add(z, targets);
}

double Extent::Outside(ConstVectorRef z) const {
  constexpr double kFarthest = 100;
  double squares = 0;
  for (int j = 0; j < std::ssize(least_); ++j) {
    const double value = Unwrapped(z, j), excess = std::max(least_[j] - value, value - most_[j]);
    // An input that never moved gives no scale, so any other value counts as one width away.
    const double half = most_[j] > least_[j] ? (most_[j] - least_[j]) / 2 : excess / 2;
    if (excess > 0) squares += Square(excess / half);
  }
  return std::min(std::sqrt(squares), kFarthest);
}

// The 95% band then holds a function that stops rising at the edge, or rises twice as fast.
double Extent::Doubt(double outside, int output) const {
  const double half = (most_target_[output] - least_target_[output]) / 2;
  return half * outside * (1 + outside / 2) / 2;
}

}  // namespace knr
