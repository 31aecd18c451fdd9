#pragma once

#include <array>
#include <vector>

#include "float_matrix.h"
#include "knr/features/network.h"

namespace knr {

// A number for each parameter of a network. Each layer has its weights as inputs × outputs, and
// then its biases as one more row.
using LayerMatrices = std::vector<FloatMatrix>;

// `values` are in the order of Network::parameters.
LayerMatrices ToLayers(const Network& network, ConstVectorRef values);

// A Network in single precision, which works on one tile of samples. Rollouts and training use it.
class TileNetwork {
 public:
  struct Pass {
    // The inputs, and then each layer's outputs.
    std::array<Tile*, Network::kMaxLayers + 1> values;
    // What else the slopes need. For swish that is its derivatives. For a normalised layer it is
    // the units before the rectifier, and then one over their deviation.
    std::array<Tile*, Network::kMaxLayers> kept;
    Tile* outputs;
  };

  explicit TileNetwork(const Network& network);

  int layers() const { return static_cast<int>(parameters_.size()); }
  int inputs() const { return Fan(0); }
  int outputs() const { return parameters_.back().cols(); }
  const LayerMatrices& parameters() const { return parameters_; }
  LayerMatrices& parameters() { return parameters_; }
  // The network must have this one's shape.
  void CopyTo(Network& network) const;

  // Through the first `count` layers, or all of them. The results live in `frame`.
  Pass Forward(const Tile* x, int count, Scratch::Frame& frame) const;
  Pass Forward(const Tile* x, Scratch::Frame& frame) const { return Forward(x, layers(), frame); }
  // Given a pass through all layers and ∂loss/∂outputs, these write ∂loss/∂parameters summed over
  // the tile, and ∂loss/∂inputs for the last few inputs.
  void Gradient(const Pass& pass, const Tile* slopes, LayerMatrices& gradient,
                Scratch& scratch) const;
  void InputSlopes(const Pass& pass, const Tile* slopes, std::span<Tile> last_inputs,
                   Scratch& scratch) const;

 private:
  int Fan(int layer) const { return parameters_[layer].rows() - biases_; }
  // From the slopes of a layer's sums to those of the layer before it.
  const Tile* Back(const Pass& pass, int layer, const Tile* slopes, Scratch::Frame& frame) const;

  Network::Activation activation_;
  int biases_;  // 1 if there are any
  LayerMatrices parameters_;
};

}  // namespace knr
