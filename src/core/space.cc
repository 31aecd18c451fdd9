#include "knr/core/space.h"

#include <algorithm>
#include <limits>

#include "knr/core/limits.h"
#include "knr/core/random.h"
#include "require.h"

namespace knr {
namespace {
constexpr double kInfinity = std::numeric_limits<double>::infinity();
}

Space Space::Unbounded(int size) {
  Require(size >= 0 && size <= kMaxDimensions, "size is {}; it must be from 0 to {}", size,
          kMaxDimensions);
  return {Vector(size, -kInfinity), Vector(size, kInfinity)};
}

Space Space::Finite(Vector values) {
  Require(!values.empty(), "a finite space needs at least one value");
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  Space space{{*least}, {*most}};
  space.levels[0] = std::move(values);
  return space;
}

bool Space::IsAngle(int i) const {
  return std::find(angles.begin(), angles.end(), i) != angles.end();
}

bool Space::IsBounded(int i) const {
  // Bounds as wide as the largest float are a common way to say that there are none.
  return upper[i] - lower[i] < 1e30;
}

void Space::Validate(std::string_view name) const {
  Require(lower.size() == upper.size(), "{} has {} lower bounds and {} upper bounds", name,
          lower.size(), upper.size());
  Require(size() >= 1 && size() <= kMaxDimensions, "{} has {} entries; it must have from 1 to {}",
          name, size(), kMaxDimensions);
  Require(names.empty() || names.size() == lower.size(), "{} has {} names for {} entries", name,
          names.size(), size());
  if (!rest.empty()) RequireFinite(std::format("{}.rest", name), rest, size());
  for (int i = 0; i < size(); ++i) {
    Require(lower[i] <= upper[i] && lower[i] < kInfinity && upper[i] > -kInfinity,
            "{}[{}] has the empty range [{}, {}]", name, i, lower[i], upper[i]);
  }
  for (const int i : angles) Require(i >= 0 && i < size(), "{} has no entry {} (angles)", name, i);
  for (const auto& [i, values] : levels) {
    Require(i >= 0 && i < size(), "{} has no entry {} (levels)", name, i);
    Require(!values.empty(), "{}[{}] has an empty set of levels", name, i);
    for (const double value : values) {
      Require(std::isfinite(value) && value >= lower[i] && value <= upper[i],
              "{}[{}] has the level {} outside its bounds", name, i, value);
    }
  }
}

void Space::Project(VectorRef point) const {
  for (int i = 0; i < size(); ++i) point[i] = std::clamp(point[i], lower[i], upper[i]);
  for (const auto& [i, values] : levels) {
    const double wanted = point[i];
    point[i] = *std::min_element(values.begin(), values.end(), [&](double a, double b) {
      return std::abs(a - wanted) < std::abs(b - wanted);
    });
  }
}

Vector Space::Rest() const {
  Vector point = rest.empty() ? Vector(size()) : rest;
  for (int i = 0; rest.empty() && i < size(); ++i) {
    if (IsBounded(i) && (lower[i] > 0 || upper[i] < 0)) point[i] = (lower[i] + upper[i]) / 2;
  }
  Project(point);
  return point;
}

double Space::Reach(int i, double value) const {
  return IsBounded(i) ? (upper[i] - lower[i]) / 2 : std::max(1.0, std::abs(value));
}

Vector Space::Sample(Random& random) const {
  Vector point = Rest();
  for (int i = 0; i < size(); ++i) {
    if (const auto finite = levels.find(i); finite != levels.end()) {
      point[i] = finite->second[random.Index(static_cast<int>(finite->second.size()))];
    } else if (IsBounded(i)) {
      point[i] = random.Uniform(lower[i], upper[i]);
    } else {
      point[i] += Reach(i, point[i]) * random.Normal();
    }
  }
  Project(point);
  return point;
}

Space JoinSpaces(const Space& a, const Space& b) {
  Space joined{a.lower, a.upper, a.angles, a.levels};
  joined.lower.insert(joined.lower.end(), b.lower.begin(), b.lower.end());
  joined.upper.insert(joined.upper.end(), b.upper.begin(), b.upper.end());
  for (const int j : b.angles) joined.angles.push_back(a.size() + j);
  for (const auto& [j, values] : b.levels) joined.levels[a.size() + j] = values;
  if (!a.rest.empty() || !b.rest.empty()) joined.rest = Concatenated({a.Rest(), b.Rest()});
  return joined;
}

}  // namespace knr
