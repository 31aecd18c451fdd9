#include "coverage.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/linalg.h"
#include "core/require.h"

namespace knr {
namespace {
constexpr double kInfinity = std::numeric_limits<double>::infinity();
}

void Coverage::Add(ConstVectorRef point) {
  constexpr int kMaxCentres = 512;
  // Consecutive points of a trajectory mostly fall into the same ball.
  for (int tried = 0; tried < centres_.rows(); ++tried) {
    const int i = (last_hit_ + tried) % centres_.rows();
    if (SquaredDistance(centres_[i], point) <= radius_ * radius_) {
      last_hit_ = i;
      return;
    }
  }
  last_hit_ = centres_.rows();
  centres_.AppendRow(point);
  if (centres_.rows() <= kMaxCentres) return;
  const Matrix old = std::move(centres_);
  centres_ = Matrix();
  radius_ *= 1.25;
  for (int i = 0; i < old.rows(); ++i) Add(old[i]);
}

double Coverage::Distance(ConstVectorRef point) const {
  double least = kInfinity;
  for (int i = 0; i < centres_.rows(); ++i) {
    least = std::min(least, SquaredDistance(centres_[i], point));
  }
  return std::max(0.0, std::sqrt(least) - radius_);
}

Record Coverage::Save() const {
  Record record;
  record.Set("centres", centres_);
  record.Set("radius", radius_);
  return record;
}

void Coverage::Restore(const Record& record, int size) {
  centres_ = record.GetMatrix("centres", -1, size);
  radius_ = record.GetNumber("radius");
  Require(radius_ > 0 && AllFinite(centres_.values()),
          "the saved coverage has the radius {}, or a centre that is not finite", radius_);
}

std::vector<int> EvenlySpaced(int rows, int count) {
  std::vector<int> chosen(std::min(rows, count));
  for (int i = 0; i < std::ssize(chosen); ++i) {
    chosen[i] = static_cast<int>(std::ptrdiff_t{i} * rows / std::ssize(chosen));
  }
  return chosen;
}

std::vector<int> FarthestRows(ConstMatrixRef points, int count) {
  std::vector<int> chosen;
  Vector distances(points.rows, kInfinity);
  while (std::ssize(chosen) < std::min(count, points.rows)) {
    const auto farthest = std::max_element(distances.begin(), distances.end());
    if (*farthest == 0) break;
    chosen.push_back(static_cast<int>(farthest - distances.begin()));
    for (int i = 0; i < points.rows; ++i) {
      distances[i] = std::min(distances[i], SquaredDistance(points[i], points[chosen.back()]));
    }
  }
  return chosen;
}

}  // namespace knr
