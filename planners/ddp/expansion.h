#pragma once

#include <vector>

#include "knr/planners/planner.h"

namespace knr {

// The dynamics to first order and the cost to second, along a trajectory.
class Expansion {
 public:
  Expansion(const PlanQuery& query, int horizon, bool convex);

  void Compute(const PlanQuery& query, ConstMatrixRef states, ConstMatrixRef controls);

  ConstMatrixRef jacobian(int t) const { return jacobians_.Rows(t * states_, states_); }
  // By the cost's own inputs. At t = horizon they are the terminal cost's, in the leading entries.
  ConstVectorRef gradient(int t) const { return gradients_[t]; }
  ConstMatrixRef hessian(int t) const {
    return hessians_.Rows(t < shared_steps_ ? 0 : t * inputs_, inputs_);
  }

 private:
  void ComputeStep(const PlanQuery& query, ConstMatrixRef states, ConstMatrixRef controls, int t,
                   Scratch& scratch);

  int states_;
  int inputs_;
  bool convex_;  // whether negative curvature of the cost is removed, as Gauss-Newton would
  int shared_steps_ = 0;  // how many steps have the Hessian of the first
  Matrix jacobians_, gradients_, hessians_;
  Vector alive_;
  std::vector<Scratch> scratch_;
  double seconds_ = 0;  // that Compute takes on one thread
};

}  // namespace knr
