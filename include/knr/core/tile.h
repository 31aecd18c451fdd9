#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "knr/core/scalar.h"

namespace knr {

inline constexpr int kTileSize = 64;

// One number for each of 64 samples, with the arithmetic of a scalar. Operators are plain loops
// that the caller's compiler vectorises; the functions run on the library's dispatched kernels.
struct alignas(64) Tile {
  Tile() = default;
  explicit Tile(double value) {
    for (float& lane : lanes) lane = static_cast<float>(value);
  }
  float& operator[](int k) { return lanes[k]; }
  float operator[](int k) const { return lanes[k]; }

  float lanes[kTileSize];
};

// The result of a comparison, for Select: all bits set where it holds.
struct alignas(64) TileMask {
  std::int32_t operator[](int k) const { return lanes[k]; }

  std::int32_t lanes[kTileSize];
};

namespace internal {

template <typename T>
concept TileOrNumber = std::same_as<T, Tile> || std::is_arithmetic_v<T>;

template <typename A, typename B>
concept TileOperands =
    TileOrNumber<A> && TileOrNumber<B> && (std::same_as<A, Tile> || std::same_as<B, Tile>);

inline float Lane(const Tile& tile, int k) { return tile[k]; }
inline float Lane(double number, int /*k*/) { return static_cast<float>(number); }

template <typename Result = Tile, typename F>
Result EachLane(F lane) {
  Result result;
#pragma GCC unroll 4
  for (int k = 0; k < kTileSize; ++k) result.lanes[k] = lane(k);
  return result;
}

#if defined(__x86_64__) && !defined(__AVX2__) && defined(__OPTIMIZE__)
template <typename F>
[[gnu::target("avx2"), gnu::flatten]] void WithAvx2(const F& f) {
  f();
}

// Calls f, with its arithmetic on tiles compiled for AVX2 too. That fuses no multiplication with an
// addition, so the result is the same on every CPU.
template <typename F>
void Vectorized(const F& f) {
  __builtin_cpu_supports("avx2") ? WithAvx2(f) : f();
}
#else
template <typename F>
void Vectorized(const F& f) {
  f();
}
#endif

// Calls f(t) for each of `count` tiles.
template <typename F>
void EachTile(int count, const F& f) {
  Vectorized([&] {
    for (int t = 0; t < count; ++t) f(t);
  });
}

}  // namespace internal

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define KNR_TILE_ARITHMETIC(op)                                               \
  template <typename A, typename B>                                           \
    requires internal::TileOperands<A, B>                                     \
  Tile operator op(const A& a, const B& b) {                                  \
    return internal::EachLane(                                                \
        [&](int k) { return internal::Lane(a, k) op internal::Lane(b, k); }); \
  }                                                                           \
  template <internal::TileOrNumber B>                                         \
  Tile& operator op## = (Tile & a, const B& b) {                              \
    return a = a op b;                                                        \
  }
#define KNR_TILE_COMPARISON(op)                                                        \
  template <typename A, typename B>                                                    \
    requires internal::TileOperands<A, B>                                              \
  TileMask operator op(const A& a, const B& b) {                                       \
    return internal::EachLane<TileMask>(                                               \
        [&](int k) { return internal::Lane(a, k) op internal::Lane(b, k) ? -1 : 0; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)
KNR_TILE_ARITHMETIC(+)
KNR_TILE_ARITHMETIC(-)
KNR_TILE_ARITHMETIC(*)
KNR_TILE_ARITHMETIC(/)
KNR_TILE_COMPARISON(<)
KNR_TILE_COMPARISON(<=)
KNR_TILE_COMPARISON(>)
KNR_TILE_COMPARISON(>=)
#undef KNR_TILE_ARITHMETIC
#undef KNR_TILE_COMPARISON

inline Tile operator-(const Tile& a) {
  return internal::EachLane([&](int k) { return -a[k]; });
}
inline TileMask operator!(const TileMask& a) {
  return internal::EachLane<TileMask>([&](int k) { return ~a[k]; });
}
inline TileMask operator&&(const TileMask& a, const TileMask& b) {
  return internal::EachLane<TileMask>([&](int k) { return a[k] & b[k]; });
}
inline TileMask operator||(const TileMask& a, const TileMask& b) {
  return internal::EachLane<TileMask>([&](int k) { return a[k] | b[k]; });
}

template <internal::TileOrNumber A, internal::TileOrNumber B>
Tile Select(const TileMask& mask, const A& if_true, const B& if_false) {
  return internal::EachLane([&](int k) {
    return std::bit_cast<float>(
        (mask[k] & std::bit_cast<std::int32_t>(internal::Lane(if_true, k))) |
        (~mask[k] & std::bit_cast<std::int32_t>(internal::Lane(if_false, k))));
  });
}

Tile Clamp(const Tile& x, double lower, double upper);

// Named as in <cmath>, so that one unqualified call serves every scalar. The using-declarations
// keep them from hiding the overloads for doubles.
using std::abs, std::acos, std::asin, std::atan, std::atan2, std::cos, std::exp, std::floor;
using std::log, std::pow, std::sin, std::sqrt, std::tan, std::tanh;
// NOLINTBEGIN(readability-identifier-naming)
Tile sin(const Tile& x);
Tile cos(const Tile& x);
Tile exp(const Tile& x);
Tile log(const Tile& x);
Tile sqrt(const Tile& x);
Tile tanh(const Tile& x);
Tile floor(const Tile& x);
Tile atan2(const Tile& y, const Tile& x);
Tile pow(const Tile& x, double exponent);
inline Tile tan(const Tile& x) { return sin(x) / cos(x); }
inline Tile atan(const Tile& x) { return atan2(x, Tile(1)); }
inline Tile asin(const Tile& x) { return atan2(x, sqrt((1 - x) * (1 + x))); }
inline Tile acos(const Tile& x) { return atan2(sqrt((1 - x) * (1 + x)), x); }
inline Tile abs(const Tile& x) {
  return internal::EachLane([&](int k) { return std::abs(x[k]); });
}
// NOLINTEND(readability-identifier-naming)

}  // namespace knr
