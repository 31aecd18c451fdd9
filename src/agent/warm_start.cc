#include "warm_start.h"

#include "core/linalg.h"
#include "knr/planners/trajectory.h"

namespace knr {
namespace {

// The gains K of u = −Kx that keep near a path, transposed and from its last step to its second.
// Each observation counts in its usual range, and each control in its reach.
std::vector<Matrix> TrackingGains(const Model& model, const Dynamics& dynamics,
                                  const Trajectory& path) {
  constexpr double kStateWeight = 100;  // a tenth of the range calls for all of the control
  const int n = dynamics.states(), m = model.controls().size();
  Vector weights(n + m);
  for (int j = 0; j < model.observations().size(); ++j) {
    const double range = model.seen().range()(1, j) - model.seen().range()(0, j);
    if (range > 0) weights[j] = kStateWeight / Square(range);
  }
  for (int k = 0; k < m; ++k)
    weights[n + k] = 1 / Square(std::max(model.controls().Reach(k, path.controls(0, k)), 1e-30));

  std::vector<Matrix> gains;
  Matrix value(n, n), jacobian(n, n + dynamics.controls());
  Scratch scratch;
  for (int t = path.controls.rows() - 1; t >= 1; --t) {
    for (int i = 0; i < n; ++i) value(i, i) += weights[i];
    dynamics.Linearize(path.states[t], path.controls[t], jacobian, scratch);
    Matrix half(n, n + m), curvature(n + m, n + m), solved(m, m + n);
    AddProduct(1, value, jacobian.Cols(0, n + m), half);
    AddTransposedProduct(1, jacobian.Cols(0, n + m), half, curvature);
    Copy(curvature.Rows(n, m).Cols(n, m), solved);
    Copy(curvature.Rows(n, m).Cols(0, n), solved.Cols(m, n));
    for (int k = 0; k < m; ++k) solved(k, k) += weights[n + k];
    if (!Cholesky(solved)) return {};
    Copy(curvature.Rows(0, n).Cols(0, n), value);
    AddTransposedProduct(-1, solved.Cols(m, n), solved.Cols(m, n), value);
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < i; ++k) value(i, k) = value(k, i);
    }
    SolveUpperTransposed(solved.Cols(0, m), gains.emplace_back(Transposed(solved.Cols(m, n))));
  }
  return gains;
}

}  // namespace

void SteerLastPlan(const Situation& now, const Hypothesis& hypothesis, ConstVectorRef last_state) {
  const Model& model = now.world->model();
  const Dynamics& dynamics = *hypothesis.dynamics;
  const ConstMatrixRef last = now.planner.controls();
  // A policy gives its own feedback.
  if (std::ranges::max(model.noise().sensor) == 0 || now.world->policy() || now.time == 0 ||
      last.rows < 2 || last_state.size() != now.state.size() || !dynamics.differentiable() ||
      !model.controls().levels.empty())
    return;
  const Trajectory path = Simulate(dynamics, *hypothesis.cost, last_state, last, now.time - 1);
  if (!std::isfinite(path.cost)) return;
  const std::vector<Matrix> gains = TrackingGains(model, dynamics, path);
  if (gains.empty()) return;

  const ConstMatrixRef rest = last.Rows(1, last.rows - 1);
  Matrix steered(rest), states(last.rows, dynamics.states());
  const PlanQuery query{dynamics, *hypothesis.cost, now.state, now.time};
  Scratch scratch;
  const double unsteered = Simulate(query, rest, states, scratch);
  const double cost = Simulate(query, steered, states, scratch, [&](int t) {
    const Matrix& gain = gains[gains.size() - 1 - t];
    for (int i = 0; i < gain.rows(); ++i) {
      const double error = model.observations().Difference(i, states(t, i), path.states(t + 1, i));
      for (int k = 0; k < gain.cols(); ++k) steered(t, k) -= gain(i, k) * error;
    }
    now.planner.space().Project(steered[t]);
  });
  const std::unique_ptr<Planner> polish = MakePlanner(
      now.planner.space(), {.name = "ddp", .horizon = last.rows, .iterations = 1, .search = 0});
  polish->SetControls(cost < unsteered && AllFinite(steered.values()) ? std::as_const(steered).ref()
                                                                      : rest);
  polish->Plan(dynamics, *hypothesis.cost, now.state, now.time, now.end);
  now.planner.SetControls(polish->controls());
}

}  // namespace knr
