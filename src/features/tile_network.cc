#include "tile_network.h"

#include "swish.h"

namespace knr {
namespace {

using Activation = Network::Activation;

// Calls f(j, k) for each lane k of `count` tiles. The calls must not depend on each other's lanes.
template <typename F>
void EachEntry(int count, const F& f) {
  internal::EachTile(count, [&](int j) {
#pragma GCC ivdep
    for (int k = 0; k < kTileSize; ++k) f(j, k);
  });
}

// The mean of f(j, k) over j, for each lane k.
template <typename F>
Tile MeanOf(int count, const F& f) {
  Tile sum(0);
  EachEntry(count, [&](int j, int k) { sum[k] += f(j, k); });
  return sum * (1.0 / count);
}

float Rectified(float x) { return x < 0 ? 0 : x; }  // NaN stays NaN

void NormalizeAndRectify(Tile* values, int count, Tile* normalized) {
  const Tile mean = MeanOf(count, [=](int j, int k) { return values[j][k]; });
  const Tile variance = MeanOf(count, [&](int j, int k) { return Square(values[j][k] - mean[k]); });
  const Tile inverse = normalized[count] = 1 / sqrt(variance + Network::kLeastVariance);
  EachEntry(count, [&](int j, int k) {
    const float unit = (values[j][k] - mean[k]) * inverse[k];
    normalized[j][k] = unit;
    values[j][k] = Rectified(unit);
  });
}

void ThroughNormalization(const Tile* normalized, int count, Tile* slopes) {
  const Tile mean = MeanOf(count, [=](int j, int k) { return slopes[j][k]; });
  const Tile along = MeanOf(count, [=](int j, int k) { return slopes[j][k] * normalized[j][k]; });
  const Tile inverse = normalized[count];
  EachEntry(count, [&](int j, int k) {
    slopes[j][k] = (slopes[j][k] - mean[k] - normalized[j][k] * along[k]) * inverse[k];
  });
}

}  // namespace

LayerMatrices ToLayers(const Network& network, ConstVectorRef values) {
  LayerMatrices layers;
  for (int layer = 0; layer < network.layers(); ++layer) {
    const int rows = network.width(layer) + (network.biases(layer).empty() ? 0 : 1);
    layers.emplace_back(ConstMatrixRef{values.data(), rows, network.width(layer + 1)});
    values = values.subspan(static_cast<size_t>(rows) * network.width(layer + 1));
  }
  return layers;
}

TileNetwork::TileNetwork(const Network& network)
    : activation_(network.activation()),
      biases_(network.biases(0).empty() ? 0 : 1),
      parameters_(ToLayers(network, network.parameters())) {}

void TileNetwork::CopyTo(Network& network) const {
  double* next = network.mutable_parameters().data();
  for (const FloatMatrix& layer : parameters_) {
    layer.CopyTo({next, layer.rows(), layer.cols()});
    next += std::ptrdiff_t{layer.rows()} * layer.cols();
  }
}

// Each layer's values are followed by a tile of ones, which the row of biases multiplies.
TileNetwork::Pass TileNetwork::Forward(const Tile* x, int count, Scratch::Frame& frame) const {
  const auto take = [&](int width) {
    const std::span<Tile> tiles = frame.Take<Tile>(width + 1);
    tiles.back() = Tile(1);
    return tiles.data();
  };
  Pass pass{};
  std::copy_n(x, inputs(), pass.values[0] = take(inputs()));
  for (int layer = 0; layer < count; ++layer) {
    const FloatMatrix& weights = parameters_[layer];
    const int width = weights.cols();
    Tile* out = pass.outputs = pass.values[layer + 1] = take(width);
    MultiplyTransposed(weights, AsFloats(pass.values[layer], weights.rows()), AsFloats(out, width));
    if (layer + 1 == layers()) break;
    if (activation_ == Activation::kNormalizedRelu) {
      NormalizeAndRectify(out, width, pass.kept[layer] = take(width));
    } else if (activation_ == Activation::kSwish) {
      EachEntry(width, [out, slopes = pass.kept[layer] = take(width)](int j, int k) {
        const Swish swish(out[j][k]);
        out[j][k] = swish.value;
        slopes[j][k] = swish.slope;
      });
    } else if (activation_ == Activation::kRelu) {
      EachEntry(width, [=](int j, int k) { out[j][k] = Rectified(out[j][k]); });
    } else {
      for (int j = 0; j < width; ++j) out[j] = tanh(out[j]);
    }
  }
  return pass;
}

const Tile* TileNetwork::Back(const Pass& pass, int layer, const Tile* slopes,
                              Scratch::Frame& frame) const {
  const int width = Fan(layer);
  const ConstFloatRef weights = parameters_[layer].ref().Rows(0, width);
  const Tile* values = pass.values[layer];
  Tile* earlier = frame.Take<Tile>(width).data();
  Multiply(weights, AsFloats(slopes, weights.cols), AsFloats(earlier, width));
  if (activation_ == Activation::kTanh) {
    EachEntry(width, [=](int j, int k) { earlier[j][k] *= 1 - Square(values[j][k]); });
    return earlier;
  }
  if (activation_ == Activation::kSwish) {
    EachEntry(width,
              [earlier, own = pass.kept[layer - 1]](int j, int k) { earlier[j][k] *= own[j][k]; });
    return earlier;
  }
  EachEntry(width, [=](int j, int k) {
    // By a mask, since compilers do not vectorise the choice.
    const std::int32_t active = values[j][k] > 0 ? -1 : 0;
    earlier[j][k] = std::bit_cast<float>(active & std::bit_cast<std::int32_t>(earlier[j][k]));
  });
  if (activation_ == Activation::kNormalizedRelu)
    ThroughNormalization(pass.kept[layer - 1], width, earlier);
  return earlier;
}

void TileNetwork::Gradient(const Pass& pass, const Tile* slopes, LayerMatrices& gradient,
                           Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  for (int layer = layers() - 1; layer >= 0; --layer) {
    const FloatRef sums = gradient[layer];
    {
      Scratch::Frame inner(scratch);
      const FloatRef by_sample{inner.Take<float>(kTileSize * sums.stride).data(), kTileSize,
                               sums.cols, sums.stride};
      Transpose(AsFloats(slopes, sums.cols), by_sample);
      Multiply(AsFloats(pass.values[layer], sums.rows), by_sample, sums);
    }
    if (layer > 0) slopes = Back(pass, layer, slopes, frame);
  }
}

void TileNetwork::InputSlopes(const Pass& pass, const Tile* slopes, std::span<Tile> last_inputs,
                              Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  for (int layer = layers() - 1; layer > 0; --layer) slopes = Back(pass, layer, slopes, frame);
  const int count = static_cast<int>(last_inputs.size());
  const ConstFloatRef weights = parameters_[0].ref().Rows(inputs() - count, count);
  Multiply(weights, AsFloats(slopes, weights.cols), AsFloats(last_inputs.data(), count));
}

}  // namespace knr
