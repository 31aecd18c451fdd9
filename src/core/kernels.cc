// Compiles the kernels for each instruction set, and chooses among them at run time.
#include "kernels.h"

#include <atomic>

#include "knr/core/fields.h"
#include "knr/core/simd.h"
#include "require.h"

// Few targets, for the sake of build time, and none whose vectors have no size at compile time.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#define HWY_COMPILE_ALL_ATTAINABLE
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels.cc"
#include <hwy/foreach_target.h>  // Must come before the rest of Highway.

#include "kernels_double-inl.h"
#include "kernels_float-inl.h"
#include "kernels_fourier-inl.h"
#include "kernels_network-inl.h"
#include "kernels_tile-inl.h"

namespace knr::HWY_NAMESPACE {

constexpr Kernels kTable = {.sin = EachVector<SinOf>,
                            .cos = EachVector<CosOf>,
                            .exp = EachVector<ExpOf>,
                            .log = EachVector<LogOf>,
                            .sqrt = EachVector<SqrtOf>,
                            .tanh = EachVector<TanhOf>,
                            .floor = EachVector<FloorOf>,
                            .atan2 = TileAtan2,
                            .scale_and_clamp = ScaleAndClamp,
                            .squared_distances = SquaredDistances,
                            .uniform_noise = Noise<false>,
                            .bell_noise = Noise<true>,
                            .accumulate = Accumulate,
                            .fourier = Fourier,
                            .accumulate_fourier = AccumulateFourier,
                            .add_product = AddProductKernel,
                            .add_dots = AddDots,
                            .rotate_in = RotateIn,
                            .cos_sin_pairs = CosSinPairs,
                            .decays = Decays,
                            .any_above = AnyAbove,
                            .activate = Activate,
                            .activation_slopes = ActivationSlopes,
                            .multiply = Multiply};

}  // namespace knr::HWY_NAMESPACE

#if HWY_ONCE
namespace knr {
namespace {

struct Target {
  std::string_view name;
  std::int64_t bits;
  const Kernels* kernels;  // null if it was not compiled
};

constexpr Target kTargets[] = {{"avx512", HWY_AVX3, HWY_CHOOSE_AVX3(kTable)},
                               {"avx2", HWY_AVX2, HWY_CHOOSE_AVX2(kTable)},
                               {"sse4", HWY_SSE4, HWY_CHOOSE_SSE4(kTable)},
                               {"neon", HWY_NEON, HWY_CHOOSE_NEON(kTable)},
                               {"scalar", ~std::int64_t{0}, HWY_CHOOSE_FALLBACK(kTable)}};

std::vector<const Target*> UsableTargets() {
  std::vector<const Target*> usable;
  for (const Target& target : kTargets) {
    if (target.kernels && (hwy::SupportedTargets() & target.bits) != 0) usable.push_back(&target);
  }
  return usable;
}

std::atomic<const Target*>& ActiveTarget() {
  static std::atomic<const Target*> active = UsableTargets().front();
  return active;
}

}  // namespace

const Kernels& ActiveKernels() { return *ActiveTarget().load(std::memory_order_relaxed)->kernels; }

std::vector<std::string> InstructionSets() {
  std::vector<std::string> names;
  for (const Target* target : UsableTargets()) names.emplace_back(target->name);
  return names;
}

std::string InstructionSet() { return std::string(ActiveTarget().load()->name); }

void PinInstructionSet(std::string_view name) {
  for (const Target* target : UsableTargets()) {
    if (name == "auto" || name == target->name) return ActiveTarget().store(target);
  }
  FailUnknown("instruction set (simd) on this CPU:", name, InstructionSets());
}

}  // namespace knr
#endif
