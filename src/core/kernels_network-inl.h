// What is done to doubles entry by entry. Compiled once for each instruction set.
#if defined(KNR_KERNELS_NETWORK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef KNR_KERNELS_NETWORK_INL_H_
#undef KNR_KERNELS_NETWORK_INL_H_
#else
#define KNR_KERNELS_NETWORK_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>

#include "kernels_double-inl.h"
#include "kernels_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace knr::HWY_NAMESPACE {

// NOLINTBEGIN(bugprone-macro-parentheses): a lambda would not inherit the instruction set.
// Runs the statements on whole vectors, and then on single lanes, with `d` and `i` set.
#define KNR_EACH_DOUBLE(count, ...)                                       \
  size_t i = 0;                                                           \
  for (const Doubles d; i + kDoubleLanes <= (count); i += kDoubleLanes) { \
    __VA_ARGS__                                                           \
  }                                                                       \
  for (const hn::CappedTag<double, 1> d; i < (count); ++i) {              \
    __VA_ARGS__                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

template <typename Tag>
HWY_INLINE hn::Vec<Tag> Activated(Tag d, bool relu, hn::Vec<Tag> x) {
  if (relu) return hn::IfThenZeroElse(hn::Lt(x, hn::Zero(d)), x);
  const auto tanh = hn::Tanh(d, hn::Clamp(x, hn::Set(d, -20), hn::Set(d, 20)));
  return hn::IfThenElse(hn::Eq(x, x), tanh, x);
}

inline bool AnyAbove(ConstVectorRef values, const double* limits) {
  KNR_EACH_DOUBLE(values.size(), {
    if (!hn::AllTrue(d, hn::Le(hn::Abs(hn::LoadU(d, &values[i])), hn::LoadU(d, limits + i))))
      return true;
  })
  return false;
}

inline void Activate(bool relu, VectorRef values) {
  KNR_EACH_DOUBLE(values.size(),
                  hn::StoreU(Activated(d, relu, hn::LoadU(d, &values[i])), d, &values[i]);)
}

inline void Decays(VectorRef values) {
  KNR_EACH_DOUBLE(values.size(), {
    const auto x = hn::LoadU(d, &values[i]);
    const auto decay = hn::Exp(d, hn::Neg(hn::Min(x, hn::Set(d, 300))));
    hn::StoreU(hn::IfThenElse(hn::Eq(x, x), decay, x), d, &values[i]);
  })
}

inline void ActivationSlopes(bool relu, const double* outputs, VectorRef slopes) {
  KNR_EACH_DOUBLE(slopes.size(), {
    const auto y = hn::LoadU(d, outputs + i), slope = hn::LoadU(d, &slopes[i]);
    hn::StoreU(relu ? hn::IfThenElseZero(hn::Gt(y, hn::Zero(d)), slope)
                    : hn::NegMulAdd(hn::Mul(y, y), slope, slope),
               d, &slopes[i]);
  })
}

#undef KNR_EACH_DOUBLE

}  // namespace knr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
