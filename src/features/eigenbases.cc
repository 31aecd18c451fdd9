#include "eigenbases.h"

#include "core/linalg.h"

namespace knr {

Eigenbases::Eigenbases(const Network& network) : spare_(network.parameters().size()) {
  const auto side = [](int size) {
    constexpr int kWidest = 300;
    size = size > kWidest ? 0 : size;
    return Side{Matrix(size, size), {Matrix::Identity(size), Matrix::Identity(size)}};
  };
  for (int i = 0, first = 0; i < network.layers(); ++i) {
    const int rows = network.width(i) + (network.biases(i).empty() ? 0 : 1),
              cols = network.width(i + 1);
    layers_.push_back({first, rows, cols, side(rows), side(cols)});
    first += rows * cols;
  }
}

void Eigenbases::Learn(ConstVectorRef gradient, VectorRef momentum) {
  constexpr int kSample = 4, kRenewal = 100;
  ++steps_;
  if (steps_ % kSample != 0 && steps_ > kRenewal) return;
  for (Layer& layer : layers_) {
    const ConstMatrixRef g{&gradient[layer.first], layer.rows, layer.cols};
    if (layer.left.squares.rows() > 0) AddGram(Transposed(g), layer.left.squares);
    if (layer.right.squares.rows() > 0) AddGram(g, layer.right.squares);
  }
  if (steps_ < next_renewal_) return;
  next_renewal_ = std::min(3 * steps_, steps_ + kRenewal);
  Leave(momentum);
  for (Layer& layer : layers_) {
    for (Side* side : {&layer.left, &layer.right}) {
      if (side->squares.rows() == 0) continue;
      side->axes[0] = Eigenvectors(side->squares);
      side->axes[1] = Transposed(side->axes[0]);
      for (double& entry : side->squares.mutable_values())
        entry = std::abs(entry) < 1e-100 ? 0 : entry / 2;
    }
  }
  Enter(momentum);
}

void Eigenbases::Turn(int back, VectorRef values) {
  for (const auto& [first, rows, cols, left, right] : layers_) {
    const VectorRef part = values.subspan(first, static_cast<size_t>(rows) * cols);
    const MatrixRef m{part.data(), rows, cols}, old{spare_.data(), rows, cols};
    for (const Side* side : {&left, &right}) {
      if (side->squares.rows() == 0) continue;
      Copy(part, spare_);
      Fill(part, 0);
      side == &left ? AddProduct(1, left.axes[1 - back], old, m)
                    : AddProduct(1, old, right.axes[back], m);
    }
  }
}

}  // namespace knr
