// Elementary functions and noise on tiles. Compiled once for each instruction set.
#if defined(KNR_KERNELS_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KNR_KERNELS_TILE_INL_H_
#undef KNR_KERNELS_TILE_INL_H_
#else
#define KNR_KERNELS_TILE_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cstdint>
#include <limits>

#include "kernels_fourier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace knr::HWY_NAMESPACE {

constexpr float kFloatInfinity = std::numeric_limits<float>::infinity();
constexpr float kFloatPi = static_cast<float>(kPi);

// Highway's functions hold on a stated range only. These give what <cmath> gives outside it, so
// that a rollout that has diverged cannot come back with a finite cost.
HWY_INLINE FloatVector KeepNaN(FloatVector x, FloatVector result) {
  return hn::IfThenElse(hn::Eq(x, x), result, x);
}

HWY_INLINE FloatVector WithinTrigRange(FloatVector x) {
  const Floats d;
  const FloatVector turns = hn::Mul(x, hn::Set(d, 0.5F / kFloatPi));
  const FloatVector reduced = hn::Mul(hn::Sub(turns, hn::Round(turns)), hn::Set(d, 2 * kFloatPi));
  return hn::IfThenElse(hn::Lt(hn::Abs(x), hn::Set(d, 39000)), x, reduced);
}

HWY_INLINE FloatVector SinOf(FloatVector x) { return hn::Sin(Floats(), WithinTrigRange(x)); }
HWY_INLINE FloatVector CosOf(FloatVector x) { return hn::Cos(Floats(), WithinTrigRange(x)); }
HWY_INLINE FloatVector SqrtOf(FloatVector x) { return hn::Sqrt(x); }
HWY_INLINE FloatVector FloorOf(FloatVector x) { return hn::Floor(x); }

HWY_INLINE FloatVector ExpOf(FloatVector x) {
  const Floats d;
  return KeepNaN(x, hn::Exp(d, hn::Clamp(x, hn::Set(d, -200), hn::Set(d, 100))));
}

HWY_INLINE FloatVector TanhOf(FloatVector x) {
  const Floats d;
  return KeepNaN(x, hn::Tanh(d, hn::Clamp(x, hn::Set(d, -20), hn::Set(d, 20))));
}

HWY_INLINE FloatVector LogOf(FloatVector x) {
  const Floats d;
  const FloatVector infinity = hn::Set(d, kFloatInfinity);
  FloatVector result = hn::IfThenElse(hn::Gt(x, hn::Zero(d)), hn::Log(d, x), hn::NaN(d));
  result = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(infinity), result);
  return hn::IfThenElse(hn::Eq(x, infinity), infinity, result);
}

template <FloatVector (*kFunction)(FloatVector)>
void EachVector(const Tile& x, Tile& result) {
  const Floats d;
  for (int k = 0; k < kTileSize; k += kLanes<float>) {
    hn::StoreU(kFunction(hn::LoadU(d, x.lanes + k)), d, result.lanes + k);
  }
}

inline void TileAtan2(const Tile& ys, const Tile& xs, Tile& result) {
  const Floats d;
  for (int k = 0; k < kTileSize; k += kLanes<float>) {
    const FloatVector y = hn::LoadU(d, ys.lanes + k), x = hn::LoadU(d, xs.lanes + k);
    const FloatVector large = hn::Max(hn::Abs(x), hn::Abs(y));
    const FloatVector small = hn::Min(hn::Abs(x), hn::Abs(y));
    FloatVector angle =
        hn::Atan(d, hn::IfThenZeroElse(hn::Eq(large, hn::Zero(d)), hn::Div(small, large)));
    angle = hn::IfThenElse(hn::Gt(hn::Abs(y), hn::Abs(x)), hn::Sub(hn::Set(d, kFloatPi / 2), angle),
                           angle);
    const auto left = hn::Lt(hn::CopySign(hn::Set(d, 1), x), hn::Zero(d));  // −0 too
    angle = hn::IfThenElse(left, hn::Sub(hn::Set(d, kFloatPi), angle), angle);
    hn::StoreU(KeepNaN(x, KeepNaN(y, hn::CopySign(angle, y))), d, result.lanes + k);
  }
}

inline void ScaleAndClamp(const Tile& x, float centre, float scale, float lower, float upper,
                          Tile& result) {
  const Floats d;
  for (int k = 0; k < kTileSize; k += kLanes<float>) {
    const FloatVector y =
        hn::Mul(hn::Sub(hn::LoadU(d, x.lanes + k), hn::Set(d, centre)), hn::Set(d, scale));
    hn::StoreU(KeepNaN(y, hn::Clamp(y, hn::Set(d, lower), hn::Set(d, upper))), d, result.lanes + k);
  }
}

inline void SquaredDistances(const Tile* z, int inputs, const float* points, int count,
                             Tile* result) {
  const Floats d;
  for (int p = 0; p < count; ++p, points += inputs) {
    for (int k = 0; k < kTileSize; k += kLanes<float>) {
      FloatVector sum = hn::Zero(d);
      for (int j = 0; j < inputs; ++j) {
        const FloatVector difference = hn::Sub(hn::LoadU(d, z[j].lanes + k), hn::Set(d, points[j]));
        sum = hn::MulAdd(difference, difference, sum);
      }
      hn::StoreU(sum, d, result[p].lanes + k);
    }
  }
}

// Hashes a counter with both halves of the key, in two rounds of multiply and shift. The bell is
// the sum of the four bytes: a planner needs no finer a Gaussian, and this one has no far tail.
template <bool kBell>
void Noise(std::uint64_t key, int count, Tile* result) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> du;
  const hn::RebindToSigned<Floats> di;
  auto counter = hn::Add(hn::Iota(du, 0), hn::Set(du, static_cast<std::uint32_t>(key)));
  for (Tile* tile = result; tile < result + count; ++tile) {
    for (int k = 0; k < kTileSize; k += kLanes<float>) {
      auto bits = hn::Mul(hn::Xor(counter, hn::ShiftRight<16>(counter)), hn::Set(du, 0x7feb352dU));
      bits = hn::Xor(bits, hn::Set(du, static_cast<std::uint32_t>(key >> 32)));
      bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<15>(bits)), hn::Set(du, 0x846ca68bU));
      bits = hn::Xor(bits, hn::ShiftRight<16>(bits));
      counter = hn::Add(counter, hn::Set(du, kLanes<float>));
      if constexpr (kBell) {
        const auto even = hn::Set(du, 0x00ff00ffU);
        bits = hn::Add(hn::And(bits, even), hn::And(hn::ShiftRight<8>(bits), even));
        bits = hn::And(hn::Add(bits, hn::ShiftRight<16>(bits)), hn::Set(du, 0xffffU));
        const FloatVector sum = hn::Sub(hn::ConvertTo(d, hn::BitCast(di, bits)), hn::Set(d, 510));
        hn::StoreU(hn::Mul(sum, hn::Set(d, 1 / 147.8005F)), d, tile->lanes + k);
      } else {
        const FloatVector whole = hn::ConvertTo(d, hn::BitCast(di, hn::ShiftRight<8>(bits)));
        hn::StoreU(hn::Mul(whole, hn::Set(d, 0x1p-24F)), d, tile->lanes + k);
      }
    }
  }
}

}  // namespace knr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
