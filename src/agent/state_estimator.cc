#include "state_estimator.h"

#include "model/glitches.h"

namespace knr {

void StateEstimator::Add(const Model& model, Experience& step) {
  // Until then the estimates move more by what the filter learns than by what the system does.
  constexpr int kSettling = 10;
  const NoiseLevels& noise = model.findings().noise;
  if (!noise.has_sensor_noise()) return;
  if (!filter_ || step.x != last_observation_) {
    filter_.emplace(model.history(), nullptr, noise);
    filter_->Start(step.x, step.memory);
    steps_ = 0;
  }
  last_observation_ = step.next;
  step.x.assign_range(filter_->x());
  step.memory.assign_range(filter_->memory());

  // Where the model is unsure, the filter leans on the sensors.
  const Vector doubt =
      model.Predict(AsRow(step.x), AsRow(Concatenated({step.u, step.memory}))).deviation.values();
  filter_->set_dynamics(model.MeanDynamics());
  filter_->Predict(step.u, doubt);
  bool far = false;
  for (int j = 0; j < std::ssize(doubt); ++j) {
    const double error = model.observations().Difference(j, step.next[j], filter_->x()[j]);
    far |= !(Square(error) < Square(StepJudge::kSurprise) *
                                 (filter_->covariance()(j, j) + Square(noise.sensor[j])));
  }
  // One observation that is far off may be a glitch. A second means that the filter is lost.
  if (far && (doubted_ || steps_ == 0 || step.terminated)) {
    filter_->Start(step.next, Vector(std::from_range, filter_->memory()));
    steps_ = 0;
  } else if (!far) {
    filter_->Correct(step.next);
  }
  doubted_ = far && steps_ > 0;
  step.next.assign_range(filter_->x());
  if (++steps_ <= kSettling || far) step.time = -1;
}

Vector StateEstimator::StateAt(ConstVectorRef observation) const {
  if (!filter_ || !std::ranges::equal(observation, last_observation_)) return {};
  return Concatenated({filter_->x(), filter_->memory()});
}

}  // namespace knr
