#include "sensors.h"

namespace knr {
namespace {

// The state is the late readings, from the oldest on, and then the system's own.
class Delayed final : public Dynamics {
 public:
  Delayed(DynamicsPtr inner, int observations, int delay)
      : Dynamics(inner->states() + delay * observations, inner->controls()),
        inner_(std::move(inner)),
        observations_(observations),
        late_(delay * observations) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const override {
    Copy(x.subspan(observations_, late_), next);
    inner_->Step(x.subspan(late_), u, next.subspan(late_), scratch);
  }
  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override {
    Copy(x.Skip(observations_), late_, next);
    inner_->StepBatch(x.Skip(late_), u, next.Skip(late_), scratch);
  }
  void Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                 Scratch& scratch) const override {
    Fill(jacobian, 0);
    for (int i = 0; i < late_; ++i) jacobian(i, i + observations_) = 1;
    inner_->Linearize(x.subspan(late_), u,
                      jacobian.Rows(late_, inner_->states()).Cols(late_, jacobian.cols - late_),
                      scratch);
  }

 private:
  DynamicsPtr inner_;
  int observations_, late_;
};

}  // namespace

Task WithSensors(Task task, const Sensors& sensors) {
  const int n = task.problem.observations.size();
  task.dynamics = std::make_shared<Delayed>(task.dynamics, n, sensors.delay);
  task.start = [start = task.start, n, delay = sensors.delay](Random& random) {
    const Vector own = start(random);
    Vector state;
    for (int lag = 0; lag < delay; ++lag) state.append_range(ConstVectorRef(own).first(n));
    state.append_range(own);
    return state;
  };
  task.sensor_noise = sensors.noise;
  task.sensor_steps = sensors.steps;
  return task;
}

}  // namespace knr
