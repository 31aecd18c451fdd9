#include "knr/core/cost.h"
#include "require.h"

namespace knr {
namespace {

class Quadratic final : public Cost {
 public:
  explicit Quadratic(QuadraticTerms terms)
      : Cost(static_cast<int>(terms.state_weights.size()),
             static_cast<int>(terms.control_weights.size()),
             {.terminal = !terms.terminal_weights.empty(), .constant_hessian = true}),
        terms_(std::move(terms)),
        is_angle_(states()) {
    if (terms_.goal.empty()) terms_.goal.resize(states());
    if (terms_.terminal_weights.empty()) terms_.terminal_weights.resize(states());
    RequireFinite("state_weights", terms_.state_weights, states());
    RequireFinite("control_weights", terms_.control_weights, controls());
    RequireFinite("terminal_weights", terms_.terminal_weights, states());
    RequireFinite("goal", terms_.goal, states());
    for (const int i : terms_.angles) {
      Require(i >= 0 && i < states(), "angles has {}, but there are {} states", i, states());
      is_angle_[i] = 1;
    }
  }

  double Running(const Transition& step, Scratch&) const override {
    return Sum(terms_.state_weights, step.x.data(), step.u.data());
  }

  double Terminal(ConstVectorRef x, Scratch&) const override {
    return Sum<double>(terms_.terminal_weights, x.data(), nullptr);
  }

  void RunningBatch(const TransitionBatch& step, VectorRef costs, Scratch&) const override {
    internal::EachTile(step.x.tiles(), [&](int t) {
      Widen(Sum(terms_.state_weights, step.x.tile(t), step.u.tile(t)), t, costs);
    });
  }

  void TerminalBatch(ConstBatch x, VectorRef costs, Scratch&) const override {
    for (int t = 0; t < x.tiles(); ++t) {
      Widen(Sum<Tile>(terms_.terminal_weights, x.tile(t), nullptr), t, costs);
    }
  }

  void RunningGradient(ConstVectorRef z, int, VectorRef gradient, Scratch&) const override {
    StateGradient(terms_.state_weights, z, gradient);
    for (int j = 0; j < controls(); ++j) {
      gradient[states() + j] = 2 * terms_.control_weights[j] * z[states() + j];
    }
  }

  void RunningHessian(ConstVectorRef, int, MatrixRef hessian, Scratch&) const override {
    Fill(hessian, 0);
    SetDiagonal(terms_.state_weights, 0, hessian);
    SetDiagonal(terms_.control_weights, states(), hessian);
  }

  void TerminalGradient(ConstVectorRef x, VectorRef gradient, Scratch&) const override {
    StateGradient(terms_.terminal_weights, x, gradient);
  }

  void TerminalHessian(ConstVectorRef, MatrixRef hessian, Scratch&) const override {
    Fill(hessian, 0);
    SetDiagonal(terms_.terminal_weights, 0, hessian);
  }

 private:
  template <typename T>
  T Deviation(const T* x, int i) const {
    const T difference = x[i] - terms_.goal[i];
    return is_angle_[i] ? WrapAngle(difference) : difference;
  }

  template <typename T>
  T Sum(const Vector& weights, const T* x, const T* u) const {
    T sum(0.0);
    for (int i = 0; i < states(); ++i) sum += weights[i] * Square(Deviation(x, i));
    for (int j = 0; u && j < controls(); ++j) sum += terms_.control_weights[j] * Square(u[j]);
    return sum;
  }

  void StateGradient(const Vector& weights, ConstVectorRef x, VectorRef gradient) const {
    for (int i = 0; i < states(); ++i) gradient[i] = 2 * weights[i] * Deviation(x.data(), i);
  }

  static void SetDiagonal(const Vector& weights, int first, MatrixRef hessian) {
    for (int i = 0; i < std::ssize(weights); ++i) hessian(first + i, first + i) = 2 * weights[i];
  }

  QuadraticTerms terms_;
  std::vector<char> is_angle_;
};

}  // namespace

CostPtr QuadraticCost(QuadraticTerms terms) {
  return std::make_shared<Quadratic>(std::move(terms));
}

}  // namespace knr
