// The fused rollout kernel: Wφ for a tile of samples. Compiled once for each instruction set.
#if defined(KNR_KERNELS_FOURIER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KNR_KERNELS_FOURIER_INL_H_
#undef KNR_KERNELS_FOURIER_INL_H_
#else
#define KNR_KERNELS_FOURIER_INL_H_
#endif

#include <algorithm>
#include <array>

#include "kernels.h"
#include "kernels_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace knr::HWY_NAMESPACE {

using Floats = hn::ScalableTag<float>;
using FloatVector = hn::Vec<Floats>;

// Tiles that follow each other, as one array: a register block spans several.
inline float* AsArray(Tile* tiles) { return reinterpret_cast<float*>(tiles); }
inline const float* AsArray(const Tile* tiles) { return reinterpret_cast<const float*>(tiles); }

// The lanes of a tile that one register block spans.
constexpr std::ptrdiff_t kStrip = kBlockVectors * kLanes<float>;
// Features are made and used in groups that stay in the L1 cache.
constexpr int kGroupFeatures = 60;

template <size_t kSize>
constexpr std::array<float, kSize> Monic(const double (&coefficients)[kSize]) {
  std::array<float, kSize> result{};
  for (size_t i = 0; i < kSize; ++i)
    result[i] = static_cast<float>(coefficients[i] / coefficients[0]);
  return result;
}

// The cosine and sine of an angle in turns, to 2e-6, from s = √2 sin(θ/2) and c = √2 cos(θ/2):
// sin θ = s·c and cos θ = 1 − s². Each polynomial is divided by its leading coefficient, so that it
// begins with an addition, for which many CPUs have units of their own. FourierTile has the
// factors.
HWY_INLINE void CosSin(FloatVector turns, FloatVector& cosine, FloatVector& sine) {
  const Floats d;
  const FloatVector r = hn::Sub(turns, hn::Round(turns));
  const FloatVector q = hn::Mul(r, r);
  constexpr auto kS = Monic(FourierTile::kHalfSine);
  constexpr auto kC = Monic(FourierTile::kHalfCosine);
  FloatVector s = hn::MulAdd(q, hn::Add(q, hn::Set(d, kS[1])), hn::Set(d, kS[2]));
  s = hn::Mul(r, hn::MulAdd(q, s, hn::Set(d, kS[3])));
  FloatVector c = hn::MulAdd(q, hn::Add(q, hn::Set(d, kC[1])), hn::Set(d, kC[2]));
  c = hn::MulAdd(q, hn::MulAdd(q, c, hn::Set(d, kC[3])), hn::Set(d, kC[4]));
  sine = hn::Mul(s, c);
  cosine = hn::NegMulAdd(s, s, hn::Set(d, static_cast<float>(1 / FourierTile::kCosineFactor)));
}

struct ProjectBlock {
  template <int kRows>
  static HWY_INLINE void Run(const float* frequencies, int inputs, const float* z, float* turns) {
    Block<float, kRows> block;
    block.Zero();
    block.AddProduct(frequencies, inputs, 1, z, kTileSize, inputs);
    block.Store(turns, 2 * kStrip);
  }
};

// Writes one strip of `features` features, from the even index `first`, rounded up to pairs.
HWY_INLINE void FourierStrip(const FourierTile& map, int lane, int first, int features,
                             float* HWY_RESTRICT phi) {
  const Floats d;
  const int pairs = (features + 1) / 2;
  const std::ptrdiff_t inputs = map.input_count;
  for (int p = 0; p < pairs;) {
    const int rows = NextBlockRows(pairs - p);
    WithRows<ProjectBlock>(rows, map.frequencies + (first / 2 + p) * inputs, map.input_count,
                           AsArray(map.inputs) + lane, phi + 2 * kStrip * p);
    p += rows;
  }
  for (float* pair = phi; pair < phi + 2 * kStrip * pairs; pair += 2 * kStrip) {
    KNR_UNROLL for (int v = 0; v < kBlockVectors; ++v) {
      FloatVector cosine, sine;
      CosSin(hn::LoadU(d, pair + v * kLanes<float>), cosine, sine);
      hn::StoreU(cosine, d, pair + v * kLanes<float>);
      hn::StoreU(sine, d, pair + kStrip + v * kLanes<float>);
    }
  }
}

struct AccumulateBlock {
  template <int kRows>
  static HWY_INLINE void Run(const float* phi, std::ptrdiff_t phi_stride, int features,
                             const float* weights, int outputs, float* out) {
    Block<float, kRows> block;
    block.Load(out, kTileSize);
    block.AddProduct(weights, 1, outputs, phi, phi_stride, features);
    block.Store(out, kTileSize);
  }
};

HWY_INLINE void AccumulateStrip(const float* phi, std::ptrdiff_t phi_stride, int features,
                                const float* weights, int outputs, Tile* out, int lane) {
  for (int i = 0; i < outputs;) {
    const int rows = NextBlockRows(outputs - i);
    WithRows<AccumulateBlock>(rows, phi, phi_stride, features, weights + i, outputs,
                              AsArray(out + i) + lane);
    i += rows;
  }
}

inline void Accumulate(const Tile* phi, int features, const float* weights, int outputs,
                       Tile* out) {
  for (int first = 0; first < features; first += kGroupFeatures) {
    for (int lane = 0; lane < kTileSize; lane += kStrip) {
      AccumulateStrip(AsArray(phi + first) + lane, kTileSize,
                      std::min(kGroupFeatures, features - first),
                      weights + std::ptrdiff_t{first} * outputs, outputs, out, lane);
    }
  }
}

inline void Fourier(const FourierTile& map, Tile* phi) {
  HWY_ALIGN float group[kGroupFeatures * kStrip];
  for (int first = 0; first < map.features; first += kGroupFeatures) {
    const int count = std::min(kGroupFeatures, map.features - first);
    for (int lane = 0; lane < kTileSize; lane += kStrip) {
      FourierStrip(map, lane, first, count, group);
      for (int f = 0; f < count; ++f) {
        std::copy_n(group + f * kStrip, kStrip, phi[first + f].lanes + lane);
      }
    }
  }
}

inline void AccumulateFourier(const FourierTile& map, const float* weights, int outputs,
                              Tile* out) {
  HWY_ALIGN float group[kGroupFeatures * kStrip];
  for (int first = 0; first < map.features; first += kGroupFeatures) {
    const int count = std::min(kGroupFeatures, map.features - first);
    for (int lane = 0; lane < kTileSize; lane += kStrip) {
      FourierStrip(map, lane, first, count, group);
      AccumulateStrip(group, kStrip, count, weights + std::ptrdiff_t{first} * outputs, outputs, out,
                      lane);
    }
  }
}

}  // namespace knr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
