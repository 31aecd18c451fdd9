#pragma once

#include <array>

#include "eigenbases.h"
#include "tile_network.h"

namespace knr {

// A network that is being trained by Adam, in single precision. A batch is kShards tiles, whatever
// the number of threads. Each shard sets its own gradient, from any thread, and Step joins them.
class Trainer {
 public:
  static constexpr int kShards = 2, kBatch = kShards * kTileSize;

  struct Options {
    double memory = 0.999;        // of the mean square of the gradient
    bool preconditioned = false;  // by Eigenbases
  };
  Trainer(Network network, const Options& options);

  const TileNetwork& tiles() const { return tiles_; }
  TileNetwork& tiles() { return tiles_; }
  // Its present parameters in double precision, and those of another of its shape.
  Network network() const { return Like(tiles_); }
  Network Like(const TileNetwork& other) const;

  // `slopes` are ∂loss/∂outputs for a pass of tiles().
  void SetGradient(int shard, const TileNetwork::Pass& pass, const Tile* slopes, Scratch& scratch) {
    tiles_.Gradient(pass, slopes, gradients_[shard], scratch);
  }
  // Adds to the gradient of the next step, in the order of Network::parameters.
  void AddGradient(ConstVectorRef gradient);
  // Each step also shrinks the parameters by `decay` times the rate.
  void Step(double rate, double decay);

  // The axes of a preconditioned one are not saved.
  Record Save() const;
  void Restore(const Record& record);

 private:
  void StepLayer(int layer, double rate, double decay);

  Network shape_;
  TileNetwork tiles_;
  double memory_;
  std::array<LayerMatrices, kShards> gradients_;
  LayerMatrices means_, squares_;
  std::vector<Eigenbases> bases_;
  double steps_ = 0;
};

// Under the key "0" for the first layer, and so on. The saved shapes must be those of `layers`.
Record SaveLayers(const LayerMatrices& layers);
void RestoreLayers(const Record& record, LayerMatrices& layers);

}  // namespace knr
