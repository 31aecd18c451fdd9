#include "knr/features/network.h"

#include <cmath>
#include <utility>

#include "core/kernels.h"
#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/random.h"
#include "knr/core/statistics.h"
#include "swish.h"

namespace knr {
namespace {

constexpr double kOne = 1;
constexpr StridedMatrix kOnes = {&kOne, 0, 0};
constexpr std::string_view kActivationNames[] = {"tanh", "relu", "normalized-relu", "swish"};

VectorRef AllOf(MatrixRef dense) {
  return {dense.data, static_cast<size_t>(dense.rows) * dense.cols};
}

// Returns one over the deviation that the units had.
double Normalize(VectorRef units) {
  const double mean = Mean(units);
  for (double& unit : units) unit -= mean;
  const double inverse = 1 / std::sqrt(Square(RootMeanSquare(units)) + Network::kLeastVariance);
  for (double& unit : units) unit *= inverse;
  return inverse;
}

// From the slopes of the normalised units to those of their `sums`, which it overwrites.
void ThroughNormalization(VectorRef sums, VectorRef slopes) {
  const double inverse = Normalize(sums), mean = Mean(slopes);
  const double along = Dot(sums, slopes) / static_cast<double>(sums.size());
  for (size_t j = 0; j < sums.size(); ++j)
    slopes[j] = (slopes[j] - mean - sums[j] * along) * inverse;
}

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

MatrixRef Network::Sums(int layer, ConstMatrixRef in, Scratch::Frame& frame) const {
  const MatrixRef out = frame.TakeMatrix(in.rows, width(layer + 1));
  Fill(AllOf(out), 0);
  if (has_biases_) ActiveKernels().add_product(1, kOnes, AsRow(biases(layer)), out);
  ActiveKernels().add_product(1, {in.data, in.stride, 1}, weights(layer), out);
  return out;
}

Network::Pass Network::Forward(ConstMatrixRef x, int count, Scratch::Frame& frame) const {
  Pass pass = {x};
  for (int layer = 0; layer < count; ++layer) {
    const MatrixRef out = Sums(layer, pass[layer], frame);
    pass[layer + 1] = out;
    if (layer + 1 == layers()) break;
    if (activation_ == Activation::kSwish) {
      internal::Vectorized([&] {
        for (double& unit : AllOf(out)) unit = Swish(unit).value;
      });
      continue;
    }
    for (int i = 0; activation_ == Activation::kNormalizedRelu && i < x.rows; ++i)
      Normalize(out[i]);
    ActiveKernels().activate(activation_ != Activation::kTanh, AllOf(out));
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
    Fill(AllOf(earlier), 0);
    kernels.add_product(1, {slopes.data, slopes.stride, 1}, transposed, earlier);
    if (activation_ == Activation::kSwish) {
      const VectorRef before = AllOf(Sums(layer - 1, pass[layer - 1], frame));
      for (size_t i = 0; i < before.size(); ++i) earlier.data[i] *= Swish(before[i]).slope;
    } else {
      kernels.activation_slopes(activation_ != Activation::kTanh, in.data, AllOf(earlier));
    }
    if (activation_ == Activation::kNormalizedRelu) {
      const MatrixRef before = Sums(layer - 1, pass[layer - 1], frame);
      for (int i = 0; i < in.rows; ++i) ThroughNormalization(before[i], earlier[i]);
    }
    slopes = earlier;
  }
}

Record Network::Save() const {
  Record record;
  record.Set("widths", widths_);
  record.Set("activation", std::string(kActivationNames[std::to_underlying(activation_)]));
  if (has_biases_) record.Set("biases", true);
  record.Set("parameters", parameters_);
  return record;
}

Network Network::Load(const Record& record) {
  const std::string& name = record.GetText("activation");
  const auto* known = std::ranges::find(kActivationNames, name);
  Require(known != std::end(kActivationNames), "the saved network has the activation \"{}\"", name);
  Network network(record.GetInts("widths"), static_cast<Activation>(known - kActivationNames),
                  record.Has("biases"), 0);
  network.parameters_ = record.GetVector("parameters", network.offsets_.back());
  RequireFinite("the saved parameters", network.parameters_, network.offsets_.back());
  return network;
}

}  // namespace knr
