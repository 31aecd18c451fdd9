#include "knr/planners/rollouts.h"

#include <algorithm>
#include <numeric>

#include "knr/core/internal/require.h"
#include "knr/core/limits.h"
#include "knr/core/threads.h"

namespace knr {

Rollouts::Rollouts(int samples, int horizon, int controls)
    : controls_(controls), stride_(std::ptrdiff_t{horizon} * controls) {
  Require(samples >= 1 && horizon >= 1 && controls >= 1,
          "samples, horizon and controls are {}, {} and {}; they must be positive", samples,
          horizon, controls);
  const double bytes = static_cast<double>(stride_) * TilesFor(samples) * sizeof(Tile);
  Require(
      bytes <= kMaxPlannerBytes,
      "planner.samples {} times planner.horizon {} times {} controls needs {:.1f} GiB; the limit "
      "is {} GiB",
      samples, horizon, controls, bytes / (1 << 30), kMaxPlannerBytes >> 30);
  candidates_.resize(stride_ * TilesFor(samples));
  costs_.resize(samples);
  order_.resize(samples);
}

void Rollouts::Run(const PlanQuery& query, int horizon, const Sampler& sample) {
  Require(horizon >= 1 && std::ptrdiff_t{horizon} * controls_ <= stride_,
          "horizon is {}; these rollouts take from 1 to {}", horizon, stride_ / controls_);
  const Batch all{candidates_.data(), stride_, samples()};
  const bool by_tiles =
      Stricter(query.dynamics.batching(), query.cost.batching()) == Batching::kTiles;
  scratch_.resize(std::max<size_t>(scratch_.size(), ThreadCount()));
  ParallelFor(all.tiles(), [&](int t, int thread) {
    sample(t, all.tile(t), scratch_[thread]);
    if (!by_tiles) return;
    const int first = t * kTileSize, count = std::min(kTileSize, samples() - first);
    RunBatch(query, horizon, {all.tile(t), stride_, count}, VectorRef(costs_).subspan(first, count),
             scratch_[thread]);
  });
  if (!by_tiles) RunBatch(query, horizon, all, costs_, scratch_[0]);
}

void Rollouts::RunBatch(const PlanQuery& query, int horizon, ConstBatch controls, VectorRef totals,
                        Scratch& scratch) const {
  const Cost& cost = query.cost;
  const int states = query.dynamics.states(), samples = controls.samples;
  Scratch::Frame frame(scratch);
  Batch x = frame.TakeBatch(states, samples), next = frame.TakeBatch(states, samples);
  for (int i = 0; i < states; ++i) Fill(x.Skip(i), 1, query.state[i]);
  Fill(next, states, 0);
  const VectorRef sums = frame.Take<double>(samples), values = frame.Take<double>(samples);
  const VectorRef alive = frame.Take<double>(samples);
  Fill(sums, 0);
  Fill(alive, 1);
  const auto pay = [&] {
    if (!cost.uses().termination) {
      for (int k = 0; k < samples; ++k) sums[k] += values[k];
      return;
    }
    // What follows a termination is not paid, even if it is NaN.
    for (int k = 0; k < samples; ++k) sums[k] += alive[k] == 0 ? 0 : alive[k] * values[k];
  };

  for (int t = 0; t < horizon; ++t) {
    const ConstBatch u = controls.Skip(t * controls_);
    query.dynamics.StepBatch(x, u, next, scratch);
    cost.RunningBatch({x, u, next, query.time + t}, values, scratch);
    pay();
    if (cost.uses().termination) {
      cost.SurvivalBatch(next, values, scratch);
      for (int k = 0; k < samples; ++k) alive[k] = alive[k] == 0 ? 0 : alive[k] * values[k];
    }
    std::swap(x, next);
  }
  if (cost.uses().terminal) {
    cost.TerminalBatch(x, values, scratch);
    pay();
  }
  for (int k = 0; k < samples; ++k) {
    totals[k] = std::isfinite(sums[k]) ? sums[k] : std::numeric_limits<double>::infinity();
  }
}

std::span<const int> Rollouts::Best(int count) {
  count = std::clamp(count, 0, samples());
  std::iota(order_.begin(), order_.end(), 0);
  std::partial_sort(order_.begin(), order_.begin() + count, order_.end(), [&](int a, int b) {
    return costs_[a] < costs_[b] || (costs_[a] == costs_[b] && a < b);
  });
  return std::span<const int>(order_).first(count);
}

}  // namespace knr
