#pragma once

#include "expansion.h"
#include "planners/box_qp.h"

namespace knr {

// The Riccati recursion of DDP, with a box QP at each step.
class BackwardPass {
 public:
  BackwardPass(int states, const Space& controls, int horizon, bool second_order);

  // `damping` is Levenberg's μ, relative to the curvature in each control. Returns false if a step
  // has no minimum, so that more damping is needed.
  bool Run(const PlanQuery& query, const Expansion& expansion, ConstMatrixRef states,
           ConstMatrixRef controls, double damping);

  // The gain, with the feedforward step as one more column.
  ConstMatrixRef policy(int t) const { return policies_.Rows(t * m_, m_); }
  void ClearGains() { Fill(policies_, 0); }
  // The decrease in cost that the expansion predicts for a step of this length.
  double ExpectedDecrease(double length) const {
    return -length * (slope_ + length * curvature_ / 2);
  }

 private:
  // kN and kM are the numbers of states and controls, or 0 if known only at run time.
  template <int kN, int kM>
  bool Recur(const PlanQuery& query, const Expansion& expansion, ConstMatrixRef states,
             ConstMatrixRef controls, double damping);
  // Turns damped_ = Quu and policy_ = −[Qux | Qu] into the policy at the control u.
  bool SolveInBox(ConstVectorRef u, double damping);
  void AddNextStateTerms(const Cost& cost, const Expansion& expansion, int t);
  void AddDynamicsCurvature(const Dynamics& dynamics, ConstVectorRef x, ConstVectorRef u);

  int n_, m_;
  const Space& space_;
  bool second_order_;
  Matrix policies_;
  double slope_ = 0, curvature_ = 0;
  // Each holds second derivatives, with the gradient as one more column.
  Matrix value_;     // n × (n + 1)
  Matrix carried_;   // n × (n + m + 1): the value times the Jacobian
  Matrix q_;         // (n + m) × (n + m + 1)
  Matrix policy_;    // m × (n + 1): gain and feedforward
  Matrix residual_;  // m × (n + 1): the gradient of Q by u that is left under the policy
  Matrix damped_;
  Vector gradient_, step_, lower_, upper_;
  BoxQp box_;
  Scratch scratch_;
};

}  // namespace knr
