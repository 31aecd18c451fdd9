// The register block that every matrix product is made of. Compiled once for each instruction set.
#if defined(KNR_KERNELS_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KNR_KERNELS_PRODUCT_INL_H_
#undef KNR_KERNELS_PRODUCT_INL_H_
#else
#define KNR_KERNELS_PRODUCT_INL_H_
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace knr::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
constexpr std::ptrdiff_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());

// A block is up to kBlockRows rows of four vectors, which leaves registers for the operands.
constexpr int kBlockRows = HWY_MAX_BYTES == 64 || HWY_ARCH_ARM_A64 ? 6 : 3;
constexpr int kBlockVectors = 4;

#define KNR_UNROLL _Pragma("GCC unroll 8")

template <typename T, int kRows, int kVectors = kBlockVectors>
struct Block {
  using Tag = hn::ScalableTag<T>;

  HWY_INLINE void Zero() {
    KNR_UNROLL for (int r = 0; r < kRows; ++r) {
      KNR_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(Tag());
    }
  }

  HWY_INLINE void Load(const T* from, std::ptrdiff_t stride) {
    KNR_UNROLL for (int r = 0; r < kRows; ++r) {
      KNR_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = hn::LoadU(Tag(), from + r * stride + v * kLanes<T>);
      }
    }
  }

  HWY_INLINE void Store(T* to, std::ptrdiff_t stride) const {
    KNR_UNROLL for (int r = 0; r < kRows; ++r) {
      KNR_UNROLL for (int v = 0; v < kVectors; ++v) {
        hn::StoreU(sums[r][v], Tag(), to + r * stride + v * kLanes<T>);
      }
    }
  }

  // Row r += Σₖ a[r·a_row + k·a_depth] · (row k of b), for depth ≥ 1.
  HWY_INLINE void AddProduct(const T* a, std::ptrdiff_t a_row, std::ptrdiff_t a_depth, const T* b,
                             std::ptrdiff_t b_stride, int depth) {
    do {
      hn::Vec<Tag> factors[kRows];
      KNR_UNROLL for (int r = 0; r < kRows; ++r) factors[r] = hn::Set(Tag(), a[r * a_row]);
      KNR_UNROLL for (int v = 0; v < kVectors; ++v) {
        const auto operand = hn::LoadU(Tag(), b + v * kLanes<T>);
        KNR_UNROLL for (int r = 0; r < kRows; ++r) {
          sums[r][v] = hn::MulAdd(factors[r], operand, sums[r][v]);
        }
      }
      a += a_depth;
      b += b_stride;
    } while (--depth > 0);
  }

  hn::Vec<Tag> sums[kRows][kVectors];
};

// Calls Body::Run<n>(args...) with n = rows, which is from 1 to kMost.
template <typename Body, int kMost = kBlockRows, typename... Args>
HWY_INLINE void WithRows(int rows, const Args&... args) {
  if (rows == kMost) return Body::template Run<kMost>(args...);
  if constexpr (kMost > 1) WithRows<Body, kMost - 1>(rows, args...);
}

// The height of the next block when `left` rows remain: as even as can be, since a short block
// cannot hide the latency of its sums.
constexpr int NextBlockRows(int left) {
  if (left >= 2 * kBlockRows) return kBlockRows;
  return left > kBlockRows ? (left + 1) / 2 : left;
}

}  // namespace knr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
