#include <cmath>
#include <numeric>
#include <ranges>

#include "core/require.h"
#include "knr/core/random.h"
#include "knr/core/threads.h"
#include "trainer.h"

namespace knr {
namespace {

void SetLossGradient(ConstMatrixRef x, ConstMatrixRef y, const TrainingOptions& options,
                     Random random, int shard, Trainer& trainer, Scratch& scratch) {
  constexpr int kOrigin = kTileSize - 1;  // the lane that a pinned loss gives to the input 0
  Scratch::Frame frame(scratch);
  const Batch inputs = frame.TakeBatch(x.cols, kTileSize);
  const Batch slopes = frame.TakeBatch(y.cols, kTileSize);
  for (int k = 0; k < kTileSize; ++k) {
    const int row = random.Index(x.rows);
    WriteSample(x[row], k, inputs);
    WriteSample(y[row], k, slopes);
    for (int j = 0; options.jitter > 0 && j < x.cols; ++j)
      inputs(j, k) += static_cast<float>(random.Uniform(-options.jitter, options.jitter));
  }
  for (int j = 0; options.pinned && j < x.cols; ++j) inputs(j, kOrigin) = 0;
  const TileNetwork::Pass pass = trainer.tiles().Forward(inputs.data, frame);
  const double softness = 1 / Square(options.outlier);
  for (int j = 0; j < y.cols; ++j) {
    const Tile& output = pass.outputs[j];
    Tile& slope = slopes.data[j];
    const Tile error = output - (options.pinned ? output[kOrigin] : 0) - slope;
    slope = error / (Trainer::kBatch * sqrt(1 + softness * Square(error)));
    if (options.pinned) slope[kOrigin] = -std::accumulate(slope.lanes, &slope[kOrigin], 0.0F);
  }
  trainer.SetGradient(shard, pass, slopes.data, scratch);
}

void KeepNear(const LayerMatrices& centre, double radius, LayerMatrices& point) {
  const auto each = [&](const auto& visit) {
    for (auto&& [from, to] : std::views::zip(centre, point)) {
      for (auto&& [a, b] : std::views::zip(from.values(), to.values())) visit(a, b);
    }
  };
  double square = 0;
  each([&](float from, float to) { square += Square(to - from); });
  if (square <= Square(radius)) return;
  const auto share = static_cast<float>(radius / std::sqrt(square));
  each([&](float from, float& to) { to = from + (to - from) * share; });
}

}  // namespace

void Train(ConstMatrixRef x, ConstMatrixRef y, const TrainingOptions& options, Network& network) {
  Require(
      x.rows == y.rows && x.rows > 0 && x.cols == network.inputs() && y.cols == network.outputs(),
      "cannot train a network of {} inputs and {} outputs on {} by {} and {} by {} numbers",
      network.inputs(), network.outputs(), x.rows, x.cols, y.rows, y.cols);
  constexpr double kWarmUpSteps = 20;
  constexpr size_t kLeastParallelParameters = 3000;
  Trainer trainer(network, {.memory = 0.99, .preconditioned = true});
  const LayerMatrices start = trainer.tiles().parameters();
  std::vector<Scratch> scratch(Trainer::kShards);
  Vector penalty(network.parameters().size());
  for (int step = 1; step <= options.steps; ++step) {
    if (options.poll && step % 256 == 0) options.poll();
    ParallelForIf(penalty.size() >= kLeastParallelParameters, Trainer::kShards, [&](int i, int) {
      SetLossGradient(x, y, options, Random(options.seed, "", step * Trainer::kShards + i), i,
                      trainer, scratch[i]);
    });
    if (options.penalty) {
      Fill(penalty, 0);
      options.penalty(trainer.network(), penalty);
      trainer.AddGradient(penalty);
    }
    const double schedule = std::min(step / kWarmUpSteps, 1.0) * (1 - (step - 1.0) / options.steps);
    trainer.Step(options.rate * schedule, options.decay);
    if (options.trust_radius > 0)
      KeepNear(start, options.trust_radius, trainer.tiles().parameters());
  }
  trainer.tiles().CopyTo(network);
}

}  // namespace knr
