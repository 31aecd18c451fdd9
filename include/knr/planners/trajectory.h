#pragma once

#include "knr/planners/planner.h"

namespace knr {

// Rolls controls out in double precision, and returns their cost. `states` has one row more than
// `controls`. If given, control(t) is called before step t, and may change row t.
double Simulate(const PlanQuery& query, ConstMatrixRef controls, MatrixRef states, Scratch& scratch,
                const std::function<void(int)>& control = nullptr);

struct Trajectory {
  Matrix states;
  Matrix controls;
  double cost = 0;
};

// The same, with checks of the sizes and memory of its own.
Trajectory Simulate(const Dynamics& dynamics, const Cost& cost, ConstVectorRef state,
                    ConstMatrixRef controls, int time = 0);

// Row t is the gradient of a trajectory's cost by the state after step t, with the controls held.
Matrix Costates(const Dynamics& dynamics, const Cost& cost, const Trajectory& trajectory,
                int time = 0);

// Throws unless the state, the dynamics and the cost fit each other and `controls` controls.
void RequireConsistent(const PlanQuery& query, int controls);

// Writes z = (x, u) or (x, u, x') as the cost's derivatives take it, in memory of `frame`.
VectorRef CostInputs(const Cost& cost, const Transition& step, Scratch::Frame& frame);

}  // namespace knr
