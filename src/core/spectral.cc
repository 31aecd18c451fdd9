#include <Eigen/Eigenvalues>

#include "linalg.h"

namespace knr {
namespace {

// The eigenvalues of m·mᵀ are the squared singular values of m, in increasing order.
Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> DecomposeOuterProduct(ConstMatrixRef m) {
  Eigen::MatrixXd outer = Eigen::MatrixXd::Zero(m.rows, m.rows);
  AddProductTransposed(1, m, m, {outer.data(), m.rows, m.rows});
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(outer);
}

}  // namespace

double SpectralNorm(ConstMatrixRef m) {
  return std::sqrt(std::max(0.0, DecomposeOuterProduct(m).eigenvalues()[m.rows - 1]));
}

Matrix PolarFactor(ConstMatrixRef m) {
  const auto solver = DecomposeOuterProduct(m);
  Matrix inverse_root(m.rows, m.rows);  // of m·mᵀ, on its range
  for (int k = 0; k < m.rows; ++k) {
    const double value = solver.eigenvalues()[k];
    if (!(value > 1e-12 * solver.eigenvalues()[m.rows - 1])) continue;
    const ConstMatrixRef direction{&solver.eigenvectors()(0, k), 1, m.rows};
    AddTransposedProduct(1 / std::sqrt(value), direction, direction, inverse_root);
  }
  Matrix factor(m.rows, m.cols);
  AddProduct(1, inverse_root, m, factor);
  return factor;
}

Matrix Eigenvectors(ConstMatrixRef symmetric) {
  // Eigen reads the lower triangle, and by columns.
  const int size = symmetric.rows;
  Eigen::MatrixXd copy(size, size);
  Copy(symmetric, {copy.data(), size, size});
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(copy);
  return Transposed({solver.eigenvectors().data(), size, size});
}

}  // namespace knr
