#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "knr/core/matrix.h"
#include "knr/core/scalar.h"

namespace knr {

class Random;

// The values that an observation or a control can take: a box, whose bounds may be infinite.
struct Space {
  Vector lower;
  Vector upper;
  std::vector<int> angles = {};         // the entries that repeat every 2π
  std::map<int, Vector> levels = {};    // the entries that take only these values
  std::vector<std::string> names = {};  // for reports; may be empty
  Vector rest = {};                     // where controls start, if not at 0; may be empty

  static Space Unbounded(int size);
  // One entry, which takes only the given values.
  static Space Finite(Vector values);

  int size() const { return static_cast<int>(lower.size()); }
  bool IsAngle(int i) const;
  bool IsBounded(int i) const;

  // Throws, naming the space `name`, unless it is consistent.
  void Validate(std::string_view name) const;
  // Moves a point to the nearest one in the space.
  void Project(VectorRef point) const;
  // Brings a value of entry i within its bounds: an angle by whole turns, the rest by clamping.
  template <typename T>
  T Confine(int i, const T& value) const {
    if (!IsAngle(i) || !IsBounded(i)) return Clamp(value, lower[i], upper[i]);
    const double middle = (lower[i] + upper[i]) / 2;
    return WrapAngle(value - middle) + middle;
  }
  // a − b in entry i; for an angle, the shorter way round.
  double Difference(int i, double a, double b) const {
    return IsAngle(i) ? WrapAngle(a - b) : a - b;
  }
  // The point nearest to `rest`. With none, each entry is 0 if the box holds 0, else its middle.
  Vector Rest() const;
  // How far it makes sense to move entry i from `value`: half the box, or max(1, |value|).
  double Reach(int i, double value) const;
  // Uniform on the space; an unbounded entry is Gaussian about Rest().
  Vector Sample(Random& random) const;

  bool operator==(const Space&) const = default;
};

// The entries of `a`, then those of `b`, without their names.
Space JoinSpaces(const Space& a, const Space& b);

}  // namespace knr
