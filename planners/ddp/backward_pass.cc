#include "backward_pass.h"

#include <algorithm>

#include "core/differences.h"
#include "core/linalg.h"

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
#pragma GCC unroll 8
  for (int i = 0; i < rows; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < cols; ++j) {
      double sum = c(i, j);
      for (int k = 0; k < depth; ++k) sum += (kTransposed ? a(k, i) : a(i, k)) * b(k, j);
      c(i, j) = sum;
    }
  }
}

// policy = −Quu⁻¹·residual, in closed form for one or two controls. Returns false unless Quu is
// positive definite and the step stays within the bounds.
template <int kN, int kM>
[[gnu::always_inline]] inline bool SolveInside(ConstMatrixRef quu, ConstMatrixRef residual,
                                               const Space& space, ConstVectorRef u,
                                               MatrixRef policy) {
  const double a = quu(0, 0), b = kM == 2 ? quu(0, 1) : 0, d = kM == 2 ? quu(1, 1) : 1;
  const double determinant = a * d - b * b, inverse = 1 / determinant;
  bool inside = a > 0 && determinant > 1e-12 * a * d;
  for (int j = 0; j <= kN; ++j) {
    const double first = residual(0, j), second = kM == 2 ? residual(1, j) : 0;
    policy(0, j) = (b * second - d * first) * inverse;
    if (kM == 2) policy(1, j) = (b * first - a * second) * inverse;
  }
  for (int i = 0; i < kM; ++i) {
    inside =
        inside && u[i] + policy(i, kN) > space.lower[i] && u[i] + policy(i, kN) < space.upper[i];
  }
  return inside;
}

}  // namespace

BackwardPass::BackwardPass(int states, const Space& controls, int horizon, bool second_order)
    : n_(states),
      m_(controls.size()),
      space_(controls),
      second_order_(second_order),
      policies_(horizon * m_, n_ + 1),
      value_(n_, n_ + 1),
      carried_(n_, n_ + m_ + 1),
      q_(n_ + m_, n_ + m_ + 1),
      policy_(m_, n_ + 1),
      residual_(m_, n_ + 1),
      damped_(m_, m_),
      gradient_(m_),
      step_(m_),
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
  const bool plain = !second_order_ && !query.cost.uses().next && query.cost.inputs() == n_ + m_;
  const Recursion recur = plain && n_ >= 2 && n_ <= 4 && m_ <= 2 ? kUnrolled[n_ - 2][m_ - 1]
                                                                 : &BackwardPass::Recur<0, 0>;
  return (this->*recur)(query, expansion, states, controls, damping);
}

template <int kN, int kM>
bool BackwardPass::Recur(const PlanQuery& query, const Expansion& expansion, ConstMatrixRef states,
                         ConstMatrixRef controls, double damping) {
  constexpr bool kSmall = kN > 0;
  const int n = kSmall ? kN : n_, m = kSmall ? kM : m_, p = n + m;
  const int seen_states = kSmall ? n : query.cost.states();
  const int seen_controls = kSmall ? m : query.cost.controls();
  // Small matrices live on the stack, where the compiler can keep them in registers.
  constexpr int kMost = (kN + kM + 1) * (kN + kM + 1);
  double small_value[kMost], small_carried[kMost], small_q[kMost], small_policy[kMost],
      small_residual[kMost];
  const auto view = [](double* small, Matrix& large, int rows, int cols) {
    return MatrixRef{kN > 0 ? small : large.mutable_values().data(), rows, cols};
  };
  const MatrixRef value = view(small_value, value_, n, n + 1),
                  carried = view(small_carried, carried_, n, p + 1);
  const MatrixRef q = view(small_q, q_, p, p + 1), policy = view(small_policy, policy_, m, n + 1);
  const MatrixRef residual = view(small_residual, residual_, m, n + 1);

  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      value(i, j) = std::max(i, j) < seen_states ? expansion.hessian(controls.rows)(i, j) : 0;
    }
    value(i, n) = i < seen_states ? expansion.gradient(controls.rows)[i] : 0;
  }
  double slope = 0, curvature = 0;

  for (int t = controls.rows - 1; t >= 0; --t) {
    // Q = the cost + FᵀVF
    const ConstMatrixRef jacobian{expansion.jacobian(t).data, n, p}, hessian = expansion.hessian(t);
    if (seen_states + seen_controls < p) Fill(q, 0);
    for (int i = 0; i < seen_states + seen_controls; ++i) {
      const int row = i < seen_states ? i : n + i - seen_states;
      for (int j = 0; j < seen_states; ++j) q(row, j) = hessian(i, j);
      for (int j = 0; j < seen_controls; ++j) q(row, n + j) = hessian(i, seen_states + j);
      q(row, p) = expansion.gradient(t)[i];
    }
    if (!kSmall && query.cost.uses().next) AddNextStateTerms(query.cost, expansion, t);
    if (!kSmall && second_order_) AddDynamicsCurvature(query.dynamics, states[t], controls[t]);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= p; ++j) carried(i, j) = j == p ? value(i, n) : 0;
    }
    Multiply<false>(n, n, p, value, jacobian, carried);
    Multiply<true>(p, n, p + 1, jacobian, carried, q);

    const ConstMatrixRef quu = q.Rows(n, m).Cols(n, m);
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j <= n; ++j) residual(i, j) = q(n + i, j == n ? p : j);
    }
    if (!(kSmall && damping == 0 &&
          SolveInside<kN, kM>(quu, residual, space_, controls[t], policy))) {
      for (int i = 0; i < m; ++i) {
        for (int j = 0; j < m; ++j) damped_(i, j) = quu(i, j);
        for (int j = 0; j <= n; ++j) policy_(i, j) = -residual(i, j);
      }
      if (!SolveInBox(controls[t], damping)) return false;
      for (int i = 0; kSmall && i < m; ++i) {
        for (int j = 0; j <= n; ++j) policy(i, j) = policy_(i, j);
      }
    }

    // V = Qxx + Qxu·K + Kᵀ(Qux + Quu·K), and the same for the gradient.
    Multiply<false>(m, m, n + 1, quu, policy, residual);
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j <= n; ++j) policies_(t * m + i, j) = policy(i, j);
      slope += policy(i, n) * q(n + i, p);
      curvature += policy(i, n) * (residual(i, n) - q(n + i, p));
    }
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= n; ++j) value(i, j) = q(i, j == n ? p : j);
    }
    Multiply<true>(n, m, n + 1, q.Rows(n, m), policy, value);
    Multiply<true>(n, m, n + 1, policy, residual, value);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < i; ++j) value(i, j) = value(j, i) = (value(i, j) + value(j, i)) / 2;
    }
  }
  slope_ = slope, curvature_ = curvature;
  // A derivative that is not finite ends up in one of these.
  return std::isfinite(slope + curvature + value(0, 0));
}

// Damping follows each control's own curvature, or its slope where it has none, so that the units
// of the cost and of the controls do not matter.
bool BackwardPass::SolveInBox(ConstVectorRef u, double damping) {
  for (int i = 0; i < m_; ++i) {
    gradient_[i] = -policy_(i, n_);
    lower_[i] = space_.lower[i] - u[i];
    upper_[i] = space_.upper[i] - u[i];
    step_[i] = 0;
    if (damped_(i, i) == 0 && gradient_[i] == 0) lower_[i] = upper_[i] = 0;  // it has no effect
    if (damping > 0 && lower_[i] < upper_[i]) {
      const double by_slope = std::abs(gradient_[i]) / space_.Reach(i, u[i]);
      damped_(i, i) += damping * std::max(std::abs(damped_(i, i)), by_slope);
    }
  }
  if (!AllFinite(gradient_) || !box_.Solve(damped_, gradient_, lower_, upper_, step_)) return false;
  box_.SolveFree(policy_.Cols(0, n_));
  for (int i = 0; i < m_; ++i) policy_(i, n_) = step_[i];
  return true;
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
