#include "knr/features/network.h"

#include <cmath>

#include "core/kernels.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/random.h"

namespace knr {
namespace {

constexpr double kOne = 1;
constexpr StridedMatrix kOnes = {&kOne, 0, 0};

}  // namespace

Network::Network(std::vector<int> widths, Activation activation, bool biases, std::uint64_t seed)
    : widths_(std::move(widths)), activation_(activation), has_biases_(biases), offsets_{0} {
  Require(layers() >= 1 && layers() <= kMaxLayers, "a network has {} layers; it needs 1 to {}",
          layers(), kMaxLayers);
  for (int layer = 0; layer < layers(); ++layer) {
    const double count = (width(layer) + (biases ? 1.0 : 0.0)) * width(layer + 1);
    Require(std::min(width(layer), width(layer + 1)) >= 1 &&
                offsets_.back() + count <= kMaxNetworkParameters,
            "a layer is {} by {}; widths must be positive, with at most {} parameters in all",
            width(layer), width(layer + 1), kMaxNetworkParameters);
    offsets_.push_back(offsets_.back() + static_cast<int>(count));
  }
  parameters_.resize(offsets_.back());
  Random random(seed, "network");
  for (int layer = 0; layer < layers(); ++layer) {
    for (int i = 0; i < width(layer) * width(layer + 1);) {
      const double draw = random.Normal();
      if (std::abs(draw) <= 2) parameters_[offsets_[layer] + i++] = draw / std::sqrt(width(layer));
    }
  }
}

ConstMatrixRef Network::weights(int layer) const {
  return {parameters_.data() + offsets_[layer], width(layer), width(layer + 1)};
}

ConstVectorRef Network::biases(int layer) const {
  return ConstVectorRef(parameters_)
      .first(offsets_[layer + 1])
      .last(has_biases_ ? width(layer + 1) : 0);
}

Network::Pass Network::Forward(ConstMatrixRef x, int count, Scratch::Frame& frame) const {
  const Kernels& kernels = ActiveKernels();
  Pass pass = {x};
  for (int layer = 0; layer < count; ++layer) {
    const MatrixRef out = frame.TakeMatrix(x.rows, width(layer + 1));
    const VectorRef all(out.data, static_cast<size_t>(out.rows) * out.cols);
    Fill(all, 0);
    if (has_biases_) kernels.add_product(1, kOnes, AsRow(biases(layer)), out);
    kernels.add_product(1, {pass[layer].data, pass[layer].stride, 1}, weights(layer), out);
    if (layer + 1 < layers()) kernels.activate(activation_ == Activation::kRelu, all);
    pass[layer + 1] = out;
  }
  return pass;
}

void Network::Backward(const Pass& pass, ConstMatrixRef slopes, VectorRef gradient,
                       Scratch& scratch) const {
  const Kernels& kernels = ActiveKernels();
  Scratch::Frame frame(scratch);
  for (int layer = layers() - 1;; --layer) {
    const ConstMatrixRef in = pass[layer], w = weights(layer);
    const MatrixRef sums{gradient.data() + offsets_[layer], w.rows + 1, w.cols};
    kernels.add_product(1, {in.data, 1, in.stride}, slopes, sums.Rows(0, w.rows));
    if (has_biases_) kernels.add_product(1, kOnes, slopes, sums.Rows(w.rows, 1));
    if (layer == 0) return;

    const MatrixRef transposed = frame.TakeMatrix(w.cols, w.rows);
    for (int j = 0; j < w.cols; ++j) {
      for (int i = 0; i < w.rows; ++i) transposed(j, i) = w(i, j);
    }
    const MatrixRef earlier = frame.TakeMatrix(in.rows, in.cols);
    const VectorRef all(earlier.data, static_cast<size_t>(in.rows) * in.cols);
    Fill(all, 0);
    kernels.add_product(1, {slopes.data, slopes.stride, 1}, transposed, earlier);
    kernels.activation_slopes(activation_ == Activation::kRelu, in.data, all);
    slopes = earlier;
  }
}

Record Network::Save() const {
  Record record;
  record.Set("widths", widths_);
  record.Set("activation", activation_ == Activation::kRelu ? "relu" : "tanh");
  if (has_biases_) record.Set("biases", true);
  record.Set("parameters", parameters_);
  return record;
}

Network Network::Load(const Record& record) {
  const std::string& name = record.GetText("activation");
  Require(name == "relu" || name == "tanh", "the saved network has the activation \"{}\"", name);
  Network network(record.GetInts("widths"), name == "relu" ? Activation::kRelu : Activation::kTanh,
                  record.Has("biases"), 0);
  network.parameters_ = record.GetVector("parameters", network.offsets_.back());
  RequireFinite("the saved parameters", network.parameters_, network.offsets_.back());
  return network;
}

}  // namespace knr
