#include "core/kernels.h"
#include "core/require.h"
#include "knr/features/network.h"

namespace knr {
namespace {

class NetworkMap final : public FeatureMap {
 public:
  NetworkMap(Network network, int layers)
      : FeatureMap(network.inputs(), network.width(layers)),
        network_(std::move(network)),
        layers_(layers),
        single_(network_.parameters().begin(), network_.parameters().end()) {}

  void Evaluate(ConstMatrixRef z, MatrixRef phi, Scratch& scratch) const override {
    constexpr int kRowsAtOnce = 96;  // so that the layers stay in the cache
    for (int first = 0; first < z.rows; first += kRowsAtOnce) {
      Scratch::Frame frame(scratch);
      const int rows = std::min(kRowsAtOnce, z.rows - first);
      Copy(network_.Forward(z.Rows(first, rows), layers_, frame)[layers_], phi.Rows(first, rows));
    }
  }

  void EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const override {
    const Kernels& kernels = ActiveKernels();
    for (int t = 0; t < z.tiles(); ++t) {
      Scratch::Frame frame(scratch);
      const Tile* in = z.tile(t);
      for (int layer = 0; layer < layers_; ++layer) {
        const ConstMatrixRef w = network_.weights(layer);
        const ConstVectorRef biases = network_.biases(layer);
        Tile* out = layer + 1 == layers_ ? phi.tile(t) : frame.Take<Tile>(w.cols).data();
        for (int j = 0; j < w.cols; ++j) out[j] = Tile(biases.empty() ? 0 : biases[j]);
        kernels.accumulate(in, w.rows, &single_[w.data - network_.parameters().data()], w.cols,
                           out);
        for (int j = 0; layer + 1 < network_.layers() && j < w.cols; ++j) {
          (network_.activation() == Network::Activation::kRelu ? kernels.relu : kernels.tanh)(
              out[j], out[j]);
        }
        in = out;
      }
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
  std::vector<float> single_;
};

}  // namespace

FeaturePtr NetworkFeatures(Network network, int layers) {
  Require(layers >= 1 && layers <= network.layers(), "layers is {}; the network has {}", layers,
          network.layers());
  return std::make_shared<NetworkMap>(std::move(network), layers);
}

}  // namespace knr
