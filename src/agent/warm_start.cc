#include "warm_start.h"

#include "core/linalg.h"
#include "feedback.h"

namespace knr {

void SteerLastPlan(const Situation& now, const Hypothesis& hypothesis, ConstVectorRef last_state) {
  const Model& model = now.world->model();
  const Dynamics& dynamics = *hypothesis.dynamics;
  const ConstMatrixRef last = now.planner.controls();
  // A policy gives its own feedback.
  if (!model.noise().has_sensor_noise() || now.world->policy() || now.time == 0 || last.rows < 2 ||
      last_state.size() != now.state.size() || !dynamics.differentiable() ||
      !model.controls().levels.empty())
    return;
  const Trajectory path = Simulate(dynamics, *hypothesis.cost, last_state, last, now.time - 1);
  if (!std::isfinite(path.cost)) return;
  const std::vector<Matrix> gains =
      TrackingGains(SlopesAlong(dynamics, path, last.rows, model.controls().size()), Ranges(model),
                    model.controls(), last[0]);
  if (gains.empty()) return;

  const ConstMatrixRef rest = last.Rows(1, last.rows - 1);
  Matrix steered(rest), states(last.rows, dynamics.states());
  const PlanQuery query{dynamics, *hypothesis.cost, now.state, now.time};
  Scratch scratch;
  const double unsteered = Simulate(query, rest, states, scratch);
  const double cost = Simulate(query, steered, states, scratch, [&](int t) {
    const Matrix& gain = gains[t + 1];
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
