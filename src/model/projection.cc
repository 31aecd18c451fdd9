#include "knr/model/projection.h"

#include <cmath>

#include "core/linalg.h"

namespace knr {
namespace {

double SquaredNorm(ConstMatrixRef m) {
  double sum = 0;
  for (int i = 0; i < m.rows; ++i) sum += Dot(m[i], m[i]);
  return sum;
}

}  // namespace

BallProjection::BallProjection(int rows, int size)
    : normal_(size, size + rows), factor_(size, size + rows), whitened_(rows, size) {}

// The projection of y is α(μ) = (A + μI)⁻¹Ay, at the μ that puts it on the sphere. Newton's method
// on 1/‖α(μ)‖ rises to that from 0 (Moré and Sorensen, 1983).
bool BallProjection::Project(ConstMatrixRef r, double radius, MatrixRef alpha) {
  double norm = std::sqrt(SquaredNorm(alpha));
  if (norm <= radius) return false;
  const int size = r.rows;
  Fill(normal_, 0);
  AddGram(r, normal_.Cols(0, size));
  const MatrixRef pulled{whitened_.mutable_values().data(), size, alpha.rows};
  Fill(pulled, 0);
  AddProductTransposed(1, r, alpha, pulled);
  AddTransposedProduct(1, r, pulled, normal_.Cols(size, alpha.rows));

  double shift = 0;
  for (int iteration = 0; iteration < 50 && norm > radius * (1 + 1e-10); ++iteration) {
    Copy(alpha, whitened_);
    SolveUpper(r, whitened_);
    shift += norm * norm / SquaredNorm(whitened_) * (norm / radius - 1);
    // Where A is singular to working precision, only a larger shift can be factorised.
    for (int tries = 0;; ++tries, shift = std::max(16 * shift, 1e-12 * normal_(0, 0))) {
      Copy(normal_, factor_);
      for (int f = 0; f < size; ++f) factor_(f, f) += shift;
      if (Cholesky(factor_)) break;
      if (tries == 300) return Fill(alpha, 0), true;
    }
    r = factor_.Cols(0, size);
    for (int j = 0; j < alpha.rows; ++j) {
      for (int f = 0; f < size; ++f) alpha(j, f) = factor_(f, size + j);
    }
    SolveUpperTransposed(r, alpha);
    norm = std::sqrt(SquaredNorm(alpha));
  }
  for (int j = 0; j < alpha.rows && norm > radius; ++j) {
    for (double& entry : alpha[j]) entry *= radius / norm;
  }
  return true;
}

}  // namespace knr
