#include "eigenbases.h"

#include "core/linalg.h"

namespace knr {

Eigenbases::Side::Side(int size) {
  constexpr int kWidest = 300;
  if (size > kWidest) return;
  squares = FloatMatrix(size, size);
  axes.fill(FloatMatrix(Matrix::Identity(size)));
}

void Eigenbases::Side::Renew() {
  if (!used()) return;
  const Matrix vectors = Eigenvectors(squares.ToMatrix());
  axes = {FloatMatrix(vectors), FloatMatrix(Transposed(vectors))};
  // Tiny numbers become zero before they reach the range where floats are slow.
  for (FloatMatrix& matrix : axes) {
    for (float& entry : matrix.values()) entry = std::abs(entry) < 1e-9F ? 0 : entry;
  }
  for (float& entry : squares.values()) entry = std::abs(entry) < 1e-30F ? 0 : entry / 2;
}

Eigenbases::Eigenbases(int rows, int cols)
    : left_(rows), right_(cols), spare_(rows, cols), transposed_(cols, rows) {}

void Eigenbases::Learn(const FloatMatrix& gradient, FloatMatrix& momentum) {
  constexpr int kSample = 4, kRenewal = 100;
  ++steps_;
  if (steps_ % kSample != 0 && steps_ > kRenewal) return;
  if (left_.used()) {
    Transpose(gradient, transposed_);
    Multiply(gradient, transposed_, left_.squares, true);
  }
  if (right_.used()) MultiplyTransposed(gradient, gradient, right_.squares, true);
  if (steps_ < next_renewal_) return;
  next_renewal_ = std::min(3 * steps_, steps_ + kRenewal);
  Leave(momentum);
  left_.Renew();
  right_.Renew();
  Enter(momentum);
}

void Eigenbases::Turn(int back, FloatMatrix& values) {
  if (left_.used()) {
    Multiply(left_.axes[1 - back], values, spare_);
    std::swap(values, spare_);
  }
  if (right_.used()) {
    Multiply(values, right_.axes[back], spare_);
    std::swap(values, spare_);
  }
}

}  // namespace knr
