// Matrix products in single precision, which networks are trained with. Compiled once for each
// instruction set.
#if defined(KNR_KERNELS_FLOAT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KNR_KERNELS_FLOAT_INL_H_
#undef KNR_KERNELS_FLOAT_INL_H_
#else
#define KNR_KERNELS_FLOAT_INL_H_
#endif

#include <algorithm>

#include "kernels.h"
#include "kernels_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace knr::HWY_NAMESPACE {

template <int kVectors>
struct FloatBlock {
  template <int kRows>
  static HWY_INLINE void Run(const FloatProduct& p, int row, int col) {
    float* c = p.c + row * p.c_stride + col;
    Block<float, kRows, kVectors> block;
    p.adds ? block.Load(c, p.c_stride) : block.Zero();
    block.AddProduct(p.a + row * p.a_row, p.a_row, p.a_depth, p.b + col, p.b_stride, p.depth);
    block.Store(c, p.c_stride);
  }
};

// Works on strips of kVectors vectors from the column `col`, and returns the first one left over.
template <int kVectors, int kMostRows>
HWY_INLINE int MultiplyStrips(const FloatProduct& p, int col) {
  constexpr int kWidth = kVectors * kLanes<float>;
  for (; col + kWidth <= p.cols; col += kWidth) {
    for (int row = 0; row < p.rows;) {
      // The last two blocks share their rows evenly, since a short one cannot hide its latency.
      const int left = p.rows - row;
      const int rows = left >= 2 * kMostRows ? kMostRows : left > kMostRows ? (left + 1) / 2 : left;
      WithRows<FloatBlock<kVectors>, kMostRows>(rows, p, row, col);
      row += rows;
    }
  }
  return col;
}

inline void Multiply(const FloatProduct& whole) {
  constexpr int kMostDepth = 72;  // so that a strip of b stays in the L1 cache
  constexpr int kNarrowVectors = FloatProduct::kColumnStep / kLanes<float>;
  constexpr int kNarrowRows = std::max(4, kBlockRows);
  const int groups = (whole.depth + kMostDepth - 1) / kMostDepth;
  FloatProduct p = whole;
  for (int group = 0, done = 0; group < groups; ++group, done += p.depth) {
    p.depth = (whole.depth - done) / (groups - group);
    p.a = whole.a + done * whole.a_depth;
    p.b = whole.b + done * whole.b_stride;
    p.adds = whole.adds || group > 0;
    [[maybe_unused]] const int col = MultiplyStrips<kBlockVectors, kBlockRows>(p, 0);
    if constexpr (kNarrowVectors < kBlockVectors)
      MultiplyStrips<kNarrowVectors, kNarrowRows>(p, col);
  }
}

}  // namespace knr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
