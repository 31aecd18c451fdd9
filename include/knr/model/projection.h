#pragma once

#include "knr/core/matrix.h"

namespace knr {

// Projects onto ‖α‖ ≤ radius in the norm of A = RᵀR, where R is upper triangular. α may have
// several rows, and its norm is then Frobenius's. It allocates nothing once made.
class BallProjection {
 public:
  BallProjection(int rows, int size);

  // Returns whether α was outside. That case costs a few Cholesky factorisations.
  bool Project(ConstMatrixRef r, double radius, MatrixRef alpha);

 private:
  Matrix normal_;  // [A | Aαᵀ]
  Matrix factor_, whitened_;
};

}  // namespace knr
