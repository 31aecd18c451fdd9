#include "knr/planners/lqr.h"

#include <Eigen/LU>

#include "core/linalg.h"
#include "core/require.h"

namespace knr {
namespace {

using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Dense Checked(std::string_view name, const Matrix& m, int rows, int cols) {
  Require(m.rows() == rows && m.cols() == cols && rows * cols > 0, "{} is {} by {}, not {} by {}",
          name, m.rows(), m.cols(), rows, cols);
  RequireFinite(name, m.values(), rows * cols);
  return Eigen::Map<const Dense>(m.values().data(), rows, cols);
}

Matrix ToMatrix(const Dense& m) {
  return Matrix(ConstMatrixRef{m.data(), static_cast<int>(m.rows()), static_cast<int>(m.cols())});
}

Dense Times(const Dense& a, const Dense& b) { return a * b; }
Dense Solve(const Dense& a, const Dense& b) { return a.partialPivLu().solve(b); }

}  // namespace

// The structure-preserving doubling algorithm: pass k has the cost of 2^k steps.
Lqr SolveLqr(const Matrix& a, const Matrix& b, const Matrix& q, const Matrix& r) {
  const int n = a.rows(), m = b.cols();
  const Dense dynamics = Checked("a", a, n, n), input = Checked("b", b, n, m);
  const Dense effort = Checked("r", r, m, m);
  Matrix factor = r;
  Require(Cholesky(factor), "r is not positive definite");

  Dense step = dynamics, cost = Checked("q", q, n, n);
  Dense reach = Times(input, Solve(effort, input.transpose()));
  for (int pass = 0; pass < 50; ++pass) {
    const Dense mixing = Dense::Identity(n, n) + Times(reach, cost);
    const Dense mixed_step = Solve(mixing, step);
    const Dense change = Times(Times(step.transpose(), cost), mixed_step);
    reach += Times(Times(step, Solve(mixing, reach)), step.transpose());
    step = Times(step, mixed_step);
    cost += (change + change.transpose()) / 2;
    if (!std::isfinite(cost.norm())) break;
    if (change.norm() <= 1e-15 * cost.norm()) {
      const Dense pulled = Times(input.transpose(), cost);
      return {ToMatrix(Solve(effort + Times(pulled, input), Times(pulled, dynamics))),
              ToMatrix(cost)};
    }
  }
  Fail("no control keeps the cost finite: (a, b) is not stabilisable");
}

}  // namespace knr
