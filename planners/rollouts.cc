#include "knr/planners/rollouts.h"

#include <algorithm>
#include <numeric>

#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

void Broadcast(ConstVectorRef state, Batch batch) {
  for (int i = 0; i < std::ssize(state); ++i) Fill(batch.Skip(i), 1, state[i]);
}

// Sums the costs of a batch of rollouts, each step weighted by the chance of reaching it.
class Account {
 public:
  Account(const Cost& cost, int samples, Scratch::Frame& frame)
      : cost_(cost), sums_(frame.Take<double>(samples)), alive_(frame.Take<double>(samples)) {
    Fill(sums_, 0);
    Fill(alive_, 1);
  }

  void Pay(ConstVectorRef costs) {
    if (!cost_.uses().termination) {
      return internal::Vectorized([&] {
        for (size_t k = 0; k < sums_.size(); ++k) sums_[k] += costs[k];
      });
    }
    for (size_t k = 0; k < sums_.size(); ++k) sums_[k] += IfAlive(k, costs[k]);
  }

  void Survive(ConstBatch reached, VectorRef spare, Scratch& scratch) {
    if (!cost_.uses().termination) return;
    cost_.SurvivalBatch(reached, spare, scratch);
    for (size_t k = 0; k < alive_.size(); ++k) alive_[k] = IfAlive(k, spare[k]);
  }

  void Close(ConstBatch last, VectorRef totals, Scratch& scratch) {
    if (cost_.uses().terminal) {
      cost_.TerminalBatch(last, totals, scratch);
      Pay(totals);
    }
    Copy(sums_, totals);
    std::replace_if(
        totals.begin(), totals.end(), [](double total) { return !std::isfinite(total); },
        kInfinity);
  }

 private:
  // What follows a termination does not count, even if it is NaN.
  double IfAlive(size_t k, double value) const { return alive_[k] == 0 ? 0 : alive_[k] * value; }

  const Cost& cost_;
  VectorRef sums_, alive_;
};

}  // namespace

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
  stride_ = std::ptrdiff_t{horizon} * controls_;
  Require(horizon >= 1 && stride_ * TilesFor(samples()) <= std::ssize(candidates_),
          "horizon is {}, outside what these rollouts were made for", horizon);
  scratch_.resize(std::max<size_t>(scratch_.size(), ThreadCount()));
  if (query.cost.batching() == Batching::kRollout &&
      query.dynamics.batching() == Batching::kTiles) {
    return RunWithCostAtOnce(query, horizon, sample);
  }
  const Batch all{candidates_.data(), stride_, samples()};
  const bool by_tiles =
      Stricter(query.dynamics.batching(), query.cost.batching()) == Batching::kTiles;
  ParallelFor(all.tiles(), [&](int t, int thread) {
    const int first = t * kTileSize, count = std::min(kTileSize, samples() - first);
    const VectorRef costs = VectorRef(costs_).subspan(first, count);
    if (by_tiles && t > 0 && query.deadline.Passed()) return Fill(costs, kInfinity);
    sample(t, all.tile(t), scratch_[thread]);
    if (by_tiles) RunBatch(query, horizon, {all.tile(t), stride_, count}, costs, scratch_[thread]);
  });
  if (!by_tiles) RunBatch(query, horizon, all, costs_, scratch_[0]);
}

void Rollouts::RunBatch(const PlanQuery& query, int horizon, ConstBatch controls, VectorRef totals,
                        Scratch& scratch) const {
  const Cost& cost = query.cost;
  const int states = query.dynamics.states(), samples = controls.samples;
  Scratch::Frame frame(scratch);
  Batch x = frame.TakeBatch(states, samples), next = frame.TakeBatch(states, samples);
  Broadcast(query.state, x);
  Fill(next, states, 0);
  const VectorRef values = frame.Take<double>(samples);
  Account account(cost, samples, frame);
  for (int t = 0; t < horizon; ++t) {
    const ConstBatch u = controls.Skip(t * controls_);
    query.dynamics.StepBatch(x, u, next, scratch);
    cost.RunningBatch({x, u, next, query.time + t}, values, scratch);
    account.Pay(values);
    account.Survive(next, values, scratch);
    std::swap(x, next);
  }
  account.Close(x, totals, scratch);
}

// The dynamics still run by tiles on all threads. Each step of each tile is then a tile of one
// batch.
void Rollouts::RunWithCostAtOnce(const PlanQuery& query, int horizon, const Sampler& sample) {
  const int states = query.dynamics.states(), tiles = TilesFor(samples());
  const std::ptrdiff_t path = std::ptrdiff_t{horizon} * states;
  Require(2.0 * sizeof(Tile) * static_cast<double>(path) * tiles <= kMaxPlannerBytes,
          "planner.samples times planner.horizon needs more than {} GiB for this cost",
          kMaxPlannerBytes >> 30);
  before_.resize(path * tiles);
  after_.resize(path * tiles);
  const int all = tiles * horizon * kTileSize;
  const Batch x{before_.data(), states, all}, u{candidates_.data(), controls_, all};
  const Batch next{after_.data(), states, all};
  ParallelFor(tiles, [&](int tile, int thread) {
    const auto at = [&](Batch batch, int t) {
      return Batch{batch.tile(tile * horizon + t), 0, kTileSize};
    };
    sample(tile, at(u, 0).data, scratch_[thread]);
    Broadcast(query.state, at(x, 0));
    for (int t = 0; t < horizon; ++t) {
      if (t > 0) Copy(at(next, t - 1), states, at(x, t));
      query.dynamics.StepBatch(at(x, t), at(u, t), at(next, t), scratch_[thread]);
    }
  });

  Scratch& scratch = scratch_[0];
  Scratch::Frame frame(scratch);
  const VectorRef running = frame.Take<double>(all), values = frame.Take<double>(samples());
  query.cost.RunningBatch({x, u, next, query.time}, running, scratch);
  Account account(query.cost, samples(), frame);
  for (int t = 0; t < horizon; ++t) {
    for (int k = 0; k < samples(); ++k) {
      values[k] = running[(k / kTileSize * horizon + t) * kTileSize + k % kTileSize];
    }
    account.Pay(values);
    account.Survive({next.tile(t), path, samples()}, values, scratch);
  }
  account.Close({next.tile(horizon - 1), path, samples()}, costs_, scratch);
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
