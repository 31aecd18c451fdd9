#pragma once

#include "knr/core/matrix.h"

namespace knr {

struct Lqr {
  Matrix gain;        // K, of u = −Kx
  Matrix cost_to_go;  // P: the least cost from x is xᵀPx
};

// The infinite-horizon regulator of x' = Ax + Bu under the cost Σ xᵀQx + uᵀRu. Throws if R is not
// positive definite, or if no control keeps the cost finite.
Lqr SolveLqr(const Matrix& a, const Matrix& b, const Matrix& q, const Matrix& r);

}  // namespace knr
