#include "feedback.h"

#include "core/linalg.h"

namespace knr {

Trajectory RollOut(const Dynamics& dynamics, ConstVectorRef state, Matrix controls,
                   const std::function<void(int, ConstVectorRef, VectorRef)>& steer) {
  Matrix states(controls.rows() + 1, dynamics.states());
  Copy(state, states[0]);
  Scratch scratch;
  for (int t = 0; t < controls.rows(); ++t) {
    if (steer) steer(t, states[t], controls[t]);
    dynamics.Step(states[t], controls[t], states[t + 1], scratch);
  }
  return {std::move(states), std::move(controls)};
}

std::vector<Matrix> SlopesAlong(const Dynamics& dynamics, const Trajectory& path, int steps,
                                int controls) {
  const int n = dynamics.states();
  std::vector<Matrix> slopes;
  Matrix jacobian(n, n + dynamics.controls());
  Scratch scratch;
  for (int t = 0; t < steps; ++t) {
    dynamics.Linearize(path.states[t], path.controls[t], jacobian, scratch);
    slopes.emplace_back(jacobian.Cols(0, n + controls));
  }
  return slopes;
}

std::vector<Matrix> TrackingGains(std::span<const Matrix> slopes, ConstVectorRef sizes,
                                  const Space& controls, ConstVectorRef first_control) {
  constexpr double kStateWeight = 100;
  const int n = slopes[0].rows(), m = controls.size();
  std::vector<Matrix> gains(slopes.size());
  Matrix value(n, n);
  for (int t = static_cast<int>(slopes.size()) - 1; t >= 0; --t) {
    for (int j = 0; j < std::ssize(sizes); ++j)
      value(j, j) += sizes[j] > 0 ? kStateWeight / Square(sizes[j]) : 0;
    Matrix half(n, n + m), curvature(n + m, n + m), solved(m, m + n);
    AddProduct(1, value, slopes[t], half);
    AddTransposedProduct(1, slopes[t], half, curvature);
    Copy(curvature.Rows(n, m).Cols(n, m), solved);
    Copy(curvature.Rows(n, m).Cols(0, n), solved.Cols(m, n));
    for (int k = 0; k < m; ++k)
      solved(k, k) += 1 / Square(std::max(controls.Reach(k, first_control[k]), 1e-30));
    if (!Cholesky(solved)) return {};
    Copy(curvature.Rows(0, n).Cols(0, n), value);
    AddTransposedProduct(-1, solved.Cols(m, n), solved.Cols(m, n), value);
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < i; ++k) value(i, k) = value(k, i);
    }
    gains[t] = Transposed(solved.Cols(m, n));
    SolveUpperTransposed(solved.Cols(0, m), gains[t]);
  }
  return gains;
}

Vector Ranges(const Model& model) {
  Vector ranges(model.observations().size());
  std::ranges::transform(model.seen().range()[1], model.seen().range()[0], ranges.begin(),
                         std::minus());
  return ranges;
}

}  // namespace knr
