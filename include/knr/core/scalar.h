#pragma once

#include <cmath>
#include <numbers>
#include <type_traits>

// What a formula that is written once may use in place of branches. Each function takes doubles,
// Jets and tiles (tile.h has the overloads for those). Write constants as doubles, `2.0 * x`, and
// call sin, cos, tan, exp, log, sqrt, tanh and pow unqualified.
namespace knr {

inline constexpr double kPi = std::numbers::pi;

template <typename A, typename B>
auto Select(bool condition, const A& if_true, const B& if_false) {
  using T = std::conditional_t<std::is_arithmetic_v<A>, B, A>;
  using Result = std::conditional_t<std::is_arithmetic_v<T>, double, T>;
  return condition ? Result(if_true) : Result(if_false);
}

template <typename T>
T Floor(const T& x) {
  using std::floor;
  return floor(x);
}

template <typename T>
T Abs(const T& x) {
  using std::abs;
  return abs(x);
}

template <typename T>
T Atan2(const T& y, const T& x) {
  using std::atan2;
  return atan2(y, x);
}

// Min, Max and Clamp keep a NaN in their first argument.
template <typename A, typename B>
auto Min(const A& a, const B& b) {
  return Select(a > b, b, a);
}

template <typename A, typename B>
auto Max(const A& a, const B& b) {
  return Select(a < b, b, a);
}

template <typename T>
T Clamp(const T& x, double lower, double upper) {
  return Min(Max(x, lower), upper);
}

template <typename T>
T Square(const T& x) {
  return x * x;
}

// The same angle in [−π, π).
template <typename T>
T WrapAngle(const T& angle) {
  return angle - 2 * kPi * Floor(angle * (0.5 / kPi) + 0.5);
}

}  // namespace knr
