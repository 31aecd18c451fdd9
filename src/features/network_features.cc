#include "core/require.h"
#include "tile_network.h"

namespace knr {
namespace {

class NetworkMap final : public FeatureMap {
 public:
  NetworkMap(Network network, int layers)
      : FeatureMap(network.inputs(), network.width(layers)),
        network_(std::move(network)),
        layers_(layers),
        single_(network_) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    constexpr int kRowsAtOnce = 96;  // so that the layers stay in the cache
    for (int first = 0; first < z.rows; first += kRowsAtOnce) {
      Scratch::Frame frame(scratch);
      const int rows = std::min(kRowsAtOnce, z.rows - first);
      Copy(network_.Forward(z.Rows(first, rows), layers_, frame)[layers_], phi.Rows(first, rows));
    }
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const override {
    for (int t = 0; t < z.tiles(); ++t) {
      Scratch::Frame frame(scratch);
      std::copy_n(single_.Forward(z.tile(t), layers_, frame).outputs, size(), phi.tile(t));
    }
  }

  std::string name() const override { return "network"; }

  Record Save() const override {
    Record record = Describe();
    record.Set("network", network_.Save());
    record.Set("layers", layers_);
    return record;
  }

 private:
  Network network_;
  int layers_;
  TileNetwork single_;
};

}  // namespace

FeaturePtr NetworkFeatures(Network network, int layers) {
  Require(layers >= 1 && layers <= network.layers(), "layers is {}; the network has {}", layers,
          network.layers());
  return std::make_shared<NetworkMap>(std::move(network), layers);
}

}  // namespace knr
