#include <cmath>

#include "core/kernels.h"
#include "core/linalg.h"
#include "core/require.h"
#include "eigenbases.h"
#include "knr/core/random.h"
#include "knr/core/scalar.h"
#include "knr/core/threads.h"
#include "knr/features/network.h"

namespace knr {
namespace {

// A batch is split the same way on any number of threads.
constexpr int kShards = 2, kShardRows = 64;

void AddLossGradient(const Network& network, ConstMatrixRef x, ConstMatrixRef y,
                     const TrainingOptions& options, Random random, VectorRef gradient,
                     Scratch& scratch) {
  Scratch::Frame frame(scratch);
  const MatrixRef inputs = frame.TakeMatrix(kShardRows, x.cols);
  const MatrixRef slopes = frame.TakeMatrix(kShardRows, y.cols);
  for (int i = 0; i < kShardRows; ++i) {
    const int row = random.Index(x.rows);
    Copy(x[row], inputs[i]);
    for (int j = 0; options.jitter > 0 && j < x.cols; ++j)
      inputs(i, j) += random.Uniform(-options.jitter, options.jitter);
    Copy(y[row], slopes[i]);
  }
  const int rows = options.pinned ? kShardRows - 1 : kShardRows;  // the last is then the origin
  Fill(inputs.Rows(rows, kShardRows - rows), 0);
  Fill(slopes.Rows(rows, kShardRows - rows), 0);
  const Network::Pass pass = network.Forward(inputs, network.layers(), frame);
  const double softness = 1 / Square(options.outlier);
  const ConstMatrixRef outputs = pass[network.layers()];
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < y.cols; ++j) {
      const double error = outputs(i, j) - (options.pinned ? outputs(rows, j) : 0) - slopes(i, j);
      slopes(i, j) = error / (kShards * kShardRows * std::sqrt(1 + softness * error * error));
      if (options.pinned) slopes(rows, j) -= slopes(i, j);
    }
  }
  network.Backward(pass, slopes, gradient, scratch);
}

void KeepNear(const Vector& centre, double radius, VectorRef point) {
  const double distance = std::sqrt(SquaredDistance(centre, point));
  if (distance <= radius) return;
  for (size_t i = 0; i < point.size(); ++i) {
    point[i] = centre[i] + (point[i] - centre[i]) * (radius / distance);
  }
}

}  // namespace

void Train(ConstMatrixRef x, ConstMatrixRef y, const TrainingOptions& options, Network& network) {
  Require(
      x.rows == y.rows && x.rows > 0 && x.cols == network.inputs() && y.cols == network.outputs(),
      "cannot train a network of {} inputs and {} outputs on {} by {} and {} by {} numbers",
      network.inputs(), network.outputs(), x.rows, x.cols, y.rows, y.cols);
  constexpr double kMomentum = 0.9, kMemory = 0.99, kWarmUpSteps = 20;
  constexpr int kLeastParallelParameters = 3000;
  const Vector start = network.parameters();
  const int count = static_cast<int>(start.size());
  Matrix gradients(kShards, count), moments(2, count);
  std::vector<Scratch> scratch(kShards);
  Eigenbases bases(network);
  for (int step = 1; step <= options.steps; ++step) {
    if (options.poll && step % 256 == 0) options.poll();
    const auto shard = [&](int i, int) {
      Fill(gradients[i], 0);
      AddLossGradient(network, x, y, options, Random(options.seed, "", step * kShards + i),
                      gradients[i], scratch[i]);
    };
    ParallelForIf(count >= kLeastParallelParameters, kShards, shard);
    if (options.penalty) options.penalty(network, gradients[0]);
    const double schedule = std::min(step / kWarmUpSteps, 1.0) * (1 - (step - 1.0) / options.steps);
    const double unbiased =
        std::sqrt(1 - std::pow(kMemory, step)) / (1 - std::pow(kMomentum, step));
    const VectorRef gradient = gradients[0], parameters = network.mutable_parameters();
    for (int i = 0; i < count; ++i) gradient[i] += gradients(1, i);
    bases.Learn(gradient, moments[0]);
    bases.Enter(gradient);
    const VectorRef change = gradient;
    ActiveKernels().adam(options.rate * schedule * unbiased, kMomentum, kMemory, moments, change);
    bases.Leave(change);
    const double factor = 1 - options.decay * options.rate * schedule;
    for (int i = 0; i < count; ++i) parameters[i] = factor * (parameters[i] + change[i]);
    if (options.trust_radius > 0) {
      KeepNear(start, options.trust_radius, network.mutable_parameters());
    }
  }
}

}  // namespace knr
