#include "knr/planners/trajectory.h"

#include "core/linalg.h"
#include "core/require.h"

namespace knr {

double Simulate(const PlanQuery& query, ConstMatrixRef controls, MatrixRef states, Scratch& scratch,
                const std::function<void(int)>& control) {
  const Cost& cost = query.cost;
  double total = 0, alive = 1;
  Copy(query.state, states[0]);
  for (int t = 0; t < controls.rows; ++t) {
    if (control) control(t);
    query.dynamics.Step(states[t], controls[t], states[t + 1], scratch);
    if (alive == 0) continue;
    total += alive * cost.Running({states[t], controls[t], states[t + 1], query.time + t}, scratch);
    if (cost.uses().termination) alive *= cost.Survival(states[t + 1], scratch);
  }
  if (cost.uses().terminal && alive != 0)
    total += alive * cost.Terminal(states[controls.rows], scratch);
  return total;
}

Trajectory Simulate(const Dynamics& dynamics, const Cost& cost, ConstVectorRef state,
                    ConstMatrixRef controls, int time) {
  const PlanQuery query{dynamics, cost, state, time};
  RequireConsistent(query, controls.cols);
  Scratch scratch;
  Trajectory trajectory{Matrix(controls.rows + 1, dynamics.states()), Matrix(controls)};
  trajectory.cost = Simulate(query, controls, trajectory.states, scratch);
  return trajectory;
}

Matrix Costates(const Dynamics& dynamics, const Cost& cost, const Trajectory& trajectory,
                int time) {
  const auto& [x, u, total] = trajectory;
  const int n = dynamics.states(), seen = cost.states();
  Scratch scratch;
  int end = u.rows();  // nothing after a termination counts
  for (int t = u.rows(); t > 0; --t) {
    if (cost.Survival(x[t], scratch) == 0) end = t;
  }
  Matrix costates(u.rows(), n), jacobian(n, n + dynamics.controls());
  Vector gradient(cost.inputs());
  if (cost.uses().terminal && cost.Survival(x[end], scratch) != 0) {
    cost.TerminalGradient(x[end].first(seen), costates[end - 1].first(seen), scratch);
  }
  for (int t = end - 1; t >= 0; --t) {
    Scratch::Frame frame(scratch);
    cost.RunningGradient(CostInputs(cost, {x[t], u[t], x[t + 1]}, frame), time + t, gradient,
                         scratch);
    for (int i = 0; cost.uses().next && i < seen; ++i) {
      costates(t, i) += gradient[seen + cost.controls() + i];
    }
    if (t == 0) break;
    Copy(ConstVectorRef(gradient).first(seen), costates[t - 1]);
    dynamics.Linearize(x[t], u[t], jacobian, scratch);
    AddProduct(1, costates.Rows(t, 1), jacobian.Cols(0, n), costates.Rows(t - 1, 1));
  }
  return costates;
}

void RequireConsistent(const PlanQuery& query, int controls) {
  RequireFinite("state", query.state, query.dynamics.states());
  Require(query.dynamics.controls() == controls, "the dynamics take {} controls, not {}",
          query.dynamics.controls(), controls);
  Require(query.cost.states() <= query.dynamics.states() && query.cost.controls() <= controls,
          "the cost takes {} states and {} controls, but the dynamics have {} and {}",
          query.cost.states(), query.cost.controls(), query.dynamics.states(), controls);
}

VectorRef CostInputs(const Cost& cost, const Transition& step, Scratch::Frame& frame) {
  const VectorRef z = frame.Take<double>(cost.inputs());
  const int n = cost.states(), m = cost.controls();
  for (int i = 0; i < n; ++i) z[i] = step.x[i];
  for (int j = 0; j < m; ++j) z[n + j] = step.u[j];
  for (int i = 0; cost.uses().next && i < n; ++i) z[n + m + i] = step.next[i];
  return z;
}

}  // namespace knr
