// The double-precision kernels of the posterior. Compiled once for each instruction set.
#if defined(KNR_KERNELS_DOUBLE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KNR_KERNELS_DOUBLE_INL_H_
#undef KNR_KERNELS_DOUBLE_INL_H_
#else
#define KNR_KERNELS_DOUBLE_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels.h"
#include "kernels_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace knr::HWY_NAMESPACE {

using Doubles = hn::ScalableTag<double>;
constexpr int kDoubleLanes = kLanes<double>;

// A panel of b is copied, aligned and padded, into a buffer that stays in the L1 cache.
constexpr int kPanelDepth = 96;

template <int kVectors>
struct ProductPanel {
  static constexpr int kCols = kVectors * kDoubleLanes;

  template <int kRows>
  static HWY_INLINE void Run(const StridedMatrix& a, const ConstMatrixRef& panel,
                             const MatrixRef& c) {
    Block<double, kRows, kVectors> block;
    HWY_ALIGN double edge[kRows * kCols];
    if (c.cols == kCols) {
      block.Load(c.data, c.stride);
    } else {
      block.Zero();
    }
    block.AddProduct(a.data, a.row_stride, a.col_stride, panel.data, panel.stride, panel.rows);
    if (c.cols == kCols) return block.Store(c.data, c.stride);
    block.Store(edge, kCols);
    for (int r = 0; r < kRows; ++r) {
      for (int j = 0; j < c.cols; ++j) c(r, j) += edge[r * kCols + j];
    }
  }

  // For b of at most kPanelDepth rows and kCols columns.
  static HWY_NOINLINE void Add(double alpha, StridedMatrix a, ConstMatrixRef b, MatrixRef c) {
    const Doubles d;
    HWY_ALIGN double panel[kPanelDepth * kCols];
    // A copy pays only if several blocks use it.
    if (alpha != 1 || c.cols != kCols || c.rows > kBlockRows) {
      for (int row = 0; row < b.rows; ++row) {
        const double* from = b[row].data();
        double* to = panel + std::ptrdiff_t{row} * kCols;
        int j = 0;
        for (; j + kDoubleLanes <= c.cols; j += kDoubleLanes) {
          hn::Store(hn::Mul(hn::Set(d, alpha), hn::LoadU(d, from + j)), d, to + j);
        }
        if (j < kCols) hn::Store(hn::Zero(d), d, to + j);
        for (; j < c.cols; ++j) to[j] = alpha * from[j];
      }
      b = {panel, b.rows, kCols};
    }
    for (int i = 0; i < c.rows;) {
      const int rows = NextBlockRows(c.rows - i);
      const StridedMatrix part{a.data + i * a.row_stride, a.row_stride, a.col_stride};
      WithRows<ProductPanel>(rows, part, b, c.Rows(i, rows));
      i += rows;
    }
  }
};

inline void AddProductKernel(double alpha, StridedMatrix a, ConstMatrixRef b, MatrixRef c) {
  constexpr std::array kPanels = {ProductPanel<1>::Add, ProductPanel<2>::Add, ProductPanel<3>::Add,
                                  ProductPanel<4>::Add};
  constexpr int kMostCols = ProductPanel<kBlockVectors>::kCols;
  for (int k = 0; k < b.rows; k += kPanelDepth) {
    const ConstMatrixRef rows = b.Rows(k, std::min(kPanelDepth, b.rows - k));
    const StridedMatrix part{a.data + k * a.col_stride, a.row_stride, a.col_stride};
    for (int j = 0; j < c.cols; j += kMostCols) {
      const int cols = std::min(kMostCols, c.cols - j);
      kPanels[(cols - 1) / kDoubleLanes](alpha, part, rows.Cols(j, cols), c.Cols(j, cols));
    }
  }
}

struct DotBlock {
  template <int kRows>
  static HWY_INLINE void Run(double alpha, const ConstMatrixRef& a, const double* b, double* c,
                             std::ptrdiff_t c_stride) {
    const Doubles d;
    hn::Vec<Doubles> sums[kRows];
    KNR_UNROLL for (int r = 0; r < kRows; ++r) sums[r] = hn::Zero(d);
    int k = 0;
    for (; k + kDoubleLanes <= a.cols; k += kDoubleLanes) {
      const auto operand = hn::LoadU(d, b + k);
      KNR_UNROLL for (int r = 0; r < kRows; ++r) {
        sums[r] = hn::MulAdd(hn::LoadU(d, &a(r, k)), operand, sums[r]);
      }
    }
    KNR_UNROLL for (int r = 0; r < kRows; ++r) {
      double sum = hn::GetLane(hn::SumOfLanes(d, sums[r]));
      for (int rest = k; rest < a.cols; ++rest) sum += a(r, rest) * b[rest];
      c[r * c_stride] += alpha * sum;
    }
  }
};

inline void AddDots(double alpha, ConstMatrixRef a, ConstMatrixRef b, MatrixRef c) {
  // The taller one is taken in blocks, whose sums hide each other's latency.
  const bool swapped = a.rows < b.rows;
  if (swapped) std::swap(a, b);
  const std::ptrdiff_t down = swapped ? 1 : c.stride, across = swapped ? c.stride : 1;
  for (int i = 0; i < a.rows;) {
    const int rows = NextBlockRows(a.rows - i);
    for (int j = 0; j < b.rows; ++j) {
      WithRows<DotBlock>(rows, alpha, a.Rows(i, rows), b[j].data(), c.data + i * down + j * across,
                         down);
    }
    i += rows;
  }
}

// Givens rotations of a few rows at once, so that `row` is read and written once for them all.
struct RotateBlock {
  // Single lanes round as whole vectors do, so the result does not depend on the alignment.
  template <typename Tag>
  static HWY_INLINE void Turn(Tag d, int rows, const double* cosines, const double* sines,
                              double* upper, std::ptrdiff_t stride, double* row) {
    auto added = hn::LoadU(d, row);
    KNR_UNROLL for (int r = 0; r < rows; ++r, upper += stride) {
      const auto c = hn::Set(d, cosines[r]), s = hn::Set(d, sines[r]), old = hn::LoadU(d, upper);
      hn::StoreU(hn::MulAdd(c, old, hn::Mul(s, added)), d, upper);
      added = hn::NegMulAdd(s, old, hn::Mul(c, added));
    }
    hn::StoreU(added, d, row);
  }

  // `upper` and `row` begin at the diagonal.
  template <int kRows>
  static HWY_INLINE void Run(MatrixRef upper, double* row) {
    if (std::all_of(row, row + kRows, [](double entry) { return entry == 0; })) return;
    const hn::CappedTag<double, 1> one;
    double cosines[kRows], sines[kRows];
    KNR_UNROLL for (int r = 0; r < kRows; ++r) {
      Turn(one, r, cosines, sines, upper.data + r, upper.stride, row + r);
      double& pivot = upper(r, r);
      const double length = row[r] == 0 ? pivot : std::sqrt(pivot * pivot + row[r] * row[r]);
      cosines[r] = pivot / length, sines[r] = row[r] / length;
      pivot = length;
    }
    const auto aligned = [&](int j) {
      return reinterpret_cast<std::uintptr_t>(upper.data + j) % (kDoubleLanes * sizeof(double)) ==
             0;
    };
    int j = kRows;
    for (; j < upper.cols && !aligned(j); ++j)
      Turn(one, kRows, cosines, sines, upper.data + j, upper.stride, row + j);
    for (; j + kDoubleLanes <= upper.cols; j += kDoubleLanes)
      Turn(Doubles(), kRows, cosines, sines, upper.data + j, upper.stride, row + j);
    for (; j < upper.cols; ++j)
      Turn(one, kRows, cosines, sines, upper.data + j, upper.stride, row + j);
  }
};

inline void RotateIn(MatrixRef upper, double* row) {
  constexpr int kRows = 4;
  for (int i = 0; i < upper.rows; i += kRows) {
    const int rows = std::min(kRows, upper.rows - i);
    WithRows<RotateBlock, kRows>(rows, upper.Rows(i, rows).Cols(i, upper.cols - i), row + i);
  }
}

HWY_INLINE void CosSinVector(const double* turns, double amplitude, double* pairs) {
  const Doubles d;
  const auto whole = hn::LoadU(d, turns);
  const auto angle = hn::Mul(hn::Sub(whole, hn::Round(whole)), hn::Set(d, 2 * kPi));
  hn::StoreInterleaved2(hn::Mul(hn::Cos(d, angle), hn::Set(d, amplitude)),
                        hn::Mul(hn::Sin(d, angle), hn::Set(d, amplitude)), d, pairs);
}

inline void CosSinPairs(const double* turns, int count, double amplitude, double* pairs) {
  std::ptrdiff_t p = 0;
  for (; p + kDoubleLanes <= count; p += kDoubleLanes) {
    CosSinVector(turns + p, amplitude, pairs + 2 * p);
  }
  if (p == count) return;
  double last_turns[kDoubleLanes], last_pairs[2 * kDoubleLanes];
  const std::ptrdiff_t rest = count - p;
  for (int k = 0; k < kDoubleLanes; ++k) last_turns[k] = k < rest ? turns[p + k] : 0;
  CosSinVector(last_turns, amplitude, last_pairs);
  for (int k = 0; k < 2 * kDoubleLanes && k < 2 * rest; ++k) pairs[2 * p + k] = last_pairs[k];
}

}  // namespace knr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
