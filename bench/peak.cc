// Prints the single-precision multiply-adds a second that all threads together can do, when they do
// nothing else.
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace {

#ifdef __AVX512F__
constexpr int kLanes = 16;
#else
constexpr int kLanes = 8;
#endif
using Floats = float __attribute__((vector_size(sizeof(float) * kLanes)));
constexpr int kChains = 12, kRounds = 2'000'000;

void Spin(int /*thread*/) {
  const volatile float unknown = 0.5F;
  Floats sums[kChains];
  for (Floats& sum : sums) sum = Floats{} + unknown;
  const Floats factor = Floats{} + unknown;
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Floats& sum : sums) sum = sum * factor + factor;
  }
  for (const Floats& sum : sums) [[maybe_unused]]
    const volatile Floats kept = sum;
}

}  // namespace

int main() {
  const int threads = tbb::this_task_arena::max_concurrency();
  double best = 1e9;
  for (int repeat = 0; repeat < 100; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    tbb::parallel_for(0, threads, Spin);
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::printf("%g\n", 1.0 * threads * kRounds * kChains * kLanes / best);
}
