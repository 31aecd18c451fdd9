#pragma once

#include <vector>

#include "knr/core/matrix.h"

namespace knr {

// Minimises ½xᵀHx + gᵀx on a box, by projected Newton steps. It allocates nothing once made.
class BoxQp {
 public:
  explicit BoxQp(int size);

  // `x` is the first guess, and then the solution. Returns false if H is not positive definite on
  // the entries that are off their bounds.
  bool Solve(ConstMatrixRef h, ConstVectorRef g, ConstVectorRef lower, ConstVectorRef upper,
             VectorRef x);
  // After Solve: b ← H⁻¹b on the entries that are off their bounds, and 0 on the other rows.
  void SolveFree(MatrixRef b) const;

 private:
  bool Factorize(ConstMatrixRef h);

  std::vector<int> free_, last_free_;
  Matrix factor_;  // LDLᵀ of the free block: L below the diagonal, and 1/D on it
  Vector gradient_, step_, trial_;
};

}  // namespace knr
