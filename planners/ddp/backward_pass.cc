#include "backward_pass.h"

#include <algorithm>

#include "knr/core/differences.h"
#include "knr/core/linalg.h"

namespace knr {
namespace {

// c += a·b or aᵀ·b, where c is rows × cols. Inlined, so that sizes known at compile time unroll.
template <bool kTransposed>
[[gnu::always_inline]] inline void Multiply(int rows, int depth, int cols, ConstMatrixRef a,
                                            ConstMatrixRef b, MatrixRef c) {
  constexpr int kLeastKernelWork = 400;
  if (rows * depth * cols >= kLeastKernelWork) {
    b = b.Rows(0, depth).Cols(0, cols);
    c = c.Rows(0, rows).Cols(0, cols);
    return kTransposed ? AddTransposedProduct(1, a, b, c) : AddProduct(1, a, b, c);
  }
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < cols; ++j) {
      double sum = c(i, j);
      for (int k = 0; k < depth; ++k) sum += (kTransposed ? a(k, i) : a(i, k)) * b(k, j);
      c(i, j) = sum;
    }
  }
}

}  // namespace

BackwardPass::BackwardPass(int states, const Space& controls, int horizon, bool second_order)
    : n_(states),
      m_(controls.size()),
      space_(controls),
      second_order_(second_order),
      feedforward_(horizon, m_),
      gains_(horizon * m_, n_),
      value_(n_, n_ + 1),
      carried_(n_, n_ + m_ + 1),
      q_(n_ + m_, n_ + m_ + 1),
      policy_(m_, n_ + 1),
      residual_(m_, n_ + 1),
      damped_(m_, m_),
      gradient_(m_),
      lower_(m_),
      upper_(m_),
      box_(m_) {}

bool BackwardPass::Run(const PlanQuery& query, const Expansion& expansion, ConstMatrixRef states,
                       ConstMatrixRef controls, double damping) {
  // For the smallest systems the loops cost more than the arithmetic, unless they are unrolled.
  using Recursion = decltype(&BackwardPass::Recur<0, 0>);
  constexpr Recursion kUnrolled[][2] = {{&BackwardPass::Recur<2, 1>, &BackwardPass::Recur<2, 2>},
                                        {&BackwardPass::Recur<3, 1>, &BackwardPass::Recur<3, 2>},
                                        {&BackwardPass::Recur<4, 1>, &BackwardPass::Recur<4, 2>}};
  const Recursion recur =
      n_ >= 2 && n_ <= 4 && m_ <= 2 ? kUnrolled[n_ - 2][m_ - 1] : &BackwardPass::Recur<0, 0>;
  return (this->*recur)(query, expansion, states, controls, damping);
}

template <int kN, int kM>
bool BackwardPass::Recur(const PlanQuery& query, const Expansion& expansion, ConstMatrixRef states,
                         ConstMatrixRef controls, double damping) {
  const int n = kN > 0 ? kN : n_, m = kM > 0 ? kM : m_, p = n + m;
  const int seen_states = query.cost.states(), seen_controls = query.cost.controls();
  const auto view = [](Matrix& matrix, int rows, int cols) {
    return MatrixRef{matrix.mutable_values().data(), rows, cols};
  };
  const MatrixRef value = view(value_, n, n + 1), carried = view(carried_, n, p + 1);
  const MatrixRef q = view(q_, p, p + 1), damped = view(damped_, m, m);
  const MatrixRef policy = view(policy_, m, n + 1), residual = view(residual_, m, n + 1);

  Fill(value, 0);
  for (int i = 0; i < seen_states; ++i) {
    Copy(expansion.hessian(controls.rows)[i].first(seen_states), value[i]);
    value(i, n) = expansion.gradient(controls.rows)[i];
  }
  slope_ = curvature_ = 0;

  for (int t = controls.rows - 1; t >= 0; --t) {
    // Q = the cost + FᵀVF
    const ConstMatrixRef jacobian{expansion.jacobian(t).data, n, p}, hessian = expansion.hessian(t);
    std::fill_n(q.data, p * (p + 1), 0.0);
    for (int i = 0; i < seen_states + seen_controls; ++i) {
      const VectorRef row = q[i < seen_states ? i : n + i - seen_states];
      for (int j = 0; j < n; ++j) row[j] = j < seen_states ? hessian(i, j) : 0;
      for (int j = 0; j < m; ++j) row[n + j] = j < seen_controls ? hessian(i, seen_states + j) : 0;
      row[p] = expansion.gradient(t)[i];
    }
    if (query.cost.uses().next) AddNextStateTerms(query.cost, expansion, t);
    if (second_order_) AddDynamicsCurvature(query.dynamics, states[t], controls[t]);
    std::fill_n(carried.data, n * (p + 1), 0.0);
    for (int i = 0; i < n; ++i) carried(i, p) = value(i, n);
    Multiply<false>(n, n, p, value, jacobian, carried);
    Multiply<true>(p, n, p + 1, jacobian, carried, q);

    // The policy. Damping follows each control's own curvature, or its slope where it has none, so
    // that the units of the cost and of the controls do not matter.
    const ConstMatrixRef quu = q.Rows(n, m).Cols(n, m);
    const VectorRef step = feedforward_[t];
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j < m; ++j) damped(i, j) = quu(i, j);
      gradient_[i] = q(n + i, p);
      lower_[i] = space_.lower[i] - controls(t, i);
      upper_[i] = space_.upper[i] - controls(t, i);
      step[i] = 0;
      if (quu(i, i) == 0 && gradient_[i] == 0) lower_[i] = upper_[i] = 0;  // it has no effect
      if (damping > 0 && lower_[i] < upper_[i]) {
        const double by_slope = std::abs(gradient_[i]) / space_.Reach(i, controls(t, i));
        damped(i, i) += damping * std::max(std::abs(quu(i, i)), by_slope);
      }
      for (int j = 0; j < n; ++j) policy(i, j) = -q(n + i, j);
    }
    if (!box_.Solve(damped, gradient_, lower_, upper_, step)) return false;
    box_.SolveFree(policy.Cols(0, n));

    // V = Qxx + Qxu·K + Kᵀ(Qux + Quu·K), and the same for the gradient.
    for (int i = 0; i < m; ++i) {
      policy(i, n) = step[i];
      for (int j = 0; j < n; ++j) gains_(t * m + i, j) = policy(i, j);
      for (int j = 0; j < n; ++j) residual(i, j) = q(n + i, j);
      residual(i, n) = gradient_[i];
    }
    Multiply<false>(m, m, n + 1, quu, policy, residual);
    for (int i = 0; i < m; ++i) {
      slope_ += step[i] * gradient_[i];
      curvature_ += step[i] * (residual(i, n) - gradient_[i]);
    }
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) value(i, j) = q(i, j);
      value(i, n) = q(i, p);
    }
    Multiply<true>(n, m, n + 1, q.Rows(n, m), policy, value);
    Multiply<true>(n, m, n + 1, policy, residual, value);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < i; ++j) value(i, j) = value(j, i) = (value(i, j) + value(j, i)) / 2;
    }
  }
  return std::isfinite(slope_ + curvature_);
}

// A cost of x' adds to the value of the next state, and couples it with (x, u).
void BackwardPass::AddNextStateTerms(const Cost& cost, const Expansion& expansion, int t) {
  const int seen = cost.states(), first = seen + cost.controls();
  const ConstMatrixRef hessian = expansion.hessian(t), jacobian = expansion.jacobian(t);
  for (int k = 0; k < seen; ++k) {
    for (int j = 0; j < seen; ++j) value_(k, j) += hessian(first + k, first + j);
    value_(k, n_) += expansion.gradient(t)[first + k];
    for (int i = 0; i < first; ++i) {
      const int row = i < seen ? i : n_ + i - seen;
      for (int j = 0; hessian(i, first + k) != 0 && j < n_ + m_; ++j) {
        const double term = hessian(i, first + k) * jacobian(k, j);
        q_(row, j) += term;
        q_(j, row) += term;
      }
    }
  }
}

// Adds Σᵢ (∂V/∂x'ᵢ)·∇²fᵢ, from differences of the Jacobian.
void BackwardPass::AddDynamicsCurvature(const Dynamics& dynamics, ConstVectorRef x,
                                        ConstVectorRef u) {
  Scratch::Frame frame(scratch_);
  const MatrixRef jacobian = frame.TakeMatrix(n_, n_ + m_);
  const auto pulled_back = [&](ConstVectorRef z, VectorRef gradient) {
    dynamics.Linearize(z.first(n_), z.subspan(n_), jacobian, scratch_);
    Fill(gradient, 0);
    Multiply<true>(1, n_, n_ + m_, value_.Cols(n_, 1), jacobian, AsMutableRow(gradient));
  };
  CentralDifferences(pulled_back, Join(x, u, frame), n_ + m_, kSecondDifferenceStep, scratch_,
                     [&](int i, int j, double slope) {
                       q_(i, j) += slope / 2;
                       q_(j, i) += slope / 2;
                     });
}

}  // namespace knr
