#include "trainer.h"

#include <cmath>
#include <ranges>

#include "core/require.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

constexpr double kMomentum = 0.9;

// Calls f(i) with the offset of each entry of a matrix. The calls must not depend on each other.
template <typename F>
void EachIndex(const FloatMatrix& matrix, const F& f) {
  internal::Vectorized([f, m = matrix.ref()] {
    for (std::ptrdiff_t first = 0; first < m.rows * m.stride; first += m.stride) {
#pragma GCC ivdep
      for (std::ptrdiff_t i = first; i < first + m.cols; ++i) f(i);
    }
  });
}

void Add(const FloatMatrix& more, FloatMatrix& sums) {
  EachIndex(sums,
            [from = more.ref().data, to = sums.ref().data](std::ptrdiff_t i) { to[i] += from[i]; });
}

}  // namespace

Trainer::Trainer(Network network, const Options& options)
    : shape_(std::move(network)),
      tiles_(shape_),
      memory_(options.memory),
      means_(ToLayers(shape_, Vector(shape_.parameters().size()))),
      squares_(means_) {
  gradients_.fill(means_);
  if (!options.preconditioned) return;
  for (const FloatMatrix& layer : means_) bases_.emplace_back(layer.rows(), layer.cols());
}

Network Trainer::Like(const TileNetwork& other) const {
  Network network = shape_;
  other.CopyTo(network);
  return network;
}

void Trainer::AddGradient(ConstVectorRef gradient) {
  for (auto&& [more, sums] : std::views::zip(ToLayers(shape_, gradient), gradients_[0]))
    Add(more, sums);
}

void Trainer::Step(double rate, double decay) {
  constexpr size_t kLeastParallelParameters = 10'000;
  ++steps_;
  ParallelForIf(!bases_.empty() && shape_.parameters().size() >= kLeastParallelParameters,
                tiles_.layers(), [&](int layer, int) { StepLayer(layer, rate, decay); });
}

void Trainer::StepLayer(int layer, double rate, double decay) {
  // Keeps the moments of a unit that is never active clear of the range where floats are slow.
  constexpr float kTiny = 1e-30F;
  FloatMatrix& change = gradients_[0][layer];
  for (int shard = 1; shard < kShards; ++shard) Add(gradients_[shard][layer], change);
  if (!bases_.empty()) {
    bases_[layer].Learn(change, means_[layer]);
    bases_[layer].Enter(change);
  }
  EachIndex(change, [g = change.ref().data, mean = means_[layer].ref().data,
                     square = squares_[layer].ref().data,
                     memory = static_cast<float>(memory_)](std::ptrdiff_t i) {
    constexpr auto kKept = static_cast<float>(kMomentum);
    mean[i] = kKept * mean[i] + (1 - kKept) * g[i] + kTiny;
    square[i] = memory * square[i] + (1 - memory) * g[i] * g[i] + kTiny;
    g[i] = mean[i] / (std::sqrt(square[i]) + 1e-10F);
  });
  if (!bases_.empty()) bases_[layer].Leave(change);
  const double unbiased =
      std::sqrt(1 - std::pow(memory_, steps_)) / (1 - std::pow(kMomentum, steps_));
  EachIndex(change, [g = change.ref().data, p = tiles_.parameters()[layer].ref().data,
                     length = static_cast<float>(rate * unbiased),
                     shrinkage = static_cast<float>(rate * decay)](std::ptrdiff_t i) {
    p[i] -= length * g[i] + shrinkage * p[i];
  });
}

Record Trainer::Save() const {
  Record record;
  record.Set("parameters", SaveLayers(tiles_.parameters()));
  record.Set("means", SaveLayers(means_));
  record.Set("squares", SaveLayers(squares_));
  record.Set("steps", steps_);
  return record;
}

void Trainer::Restore(const Record& record) {
  RestoreLayers(record.GetChild("parameters"), tiles_.parameters());
  RestoreLayers(record.GetChild("means"), means_);
  RestoreLayers(record.GetChild("squares"), squares_);
  steps_ = record.GetNumber("steps");
  Require(steps_ >= 0, "the saved network has taken {} steps", steps_);
}

Record SaveLayers(const LayerMatrices& layers) {
  Record record;
  for (const auto& [i, layer] : std::views::enumerate(layers))
    record.Set(std::to_string(i), layer.ToMatrix());
  return record;
}

void RestoreLayers(const Record& record, LayerMatrices& layers) {
  for (const auto& [i, layer] : std::views::enumerate(layers)) {
    const Matrix& saved = record.GetMatrix(std::to_string(i), layer.rows(), layer.cols());
    RequireFinite("a saved layer", saved.values(), layer.rows() * layer.cols());
    layer = FloatMatrix(saved);
  }
}

}  // namespace knr
