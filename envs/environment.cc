#include "knr/envs/environment.h"

#include <numeric>

#include "core/require.h"

namespace knr {

double Episode::Return() const { return std::accumulate(rewards.begin(), rewards.end(), 0.0); }

Environment::Environment(const Problem& problem)
    : observations_(problem.observations.size()),
      steps_(problem.steps),
      controls_(problem.controls) {}

void Environment::Reset(std::uint64_t seed, int episode) {
  Start start = Begin(seed, episode);
  RequireFinite("the start", start.state,
                std::max(observations_, static_cast<int>(start.state.size())));
  next_ = state_ = std::move(start.state);
  cost_ = std::move(start.cost);
  sensor_noise_ = std::move(start.sensor_noise);
  sensor_steps_ = std::move(start.sensor_steps);
  sensors_ = Random(seed, "sensor noise", episode);
  record_ = {};
  done_ = false;
  RecordState();
}

void Environment::Step(ConstVectorRef control) {
  Require(!done_, "the episode is over");
  RequireFinite("control", control, controls_.size());
  applied_.assign_range(control);
  const Result result = Advance(applied_, next_);
  RequireFinite("next observation", ConstVectorRef(next_).first(observations_), observations_);
  std::swap(state_, next_);
  record_.controls.AppendRow(applied_);
  record_.rewards.push_back(result.reward);
  record_.terminated = result.terminated;
  done_ = result.terminated || result.truncated || time() == steps_;
  RecordState();
}

void Environment::RecordState() {
  record_.observations.AppendRow(ConstVectorRef(state_).first(observations_));
  for (int j = 0; j < std::ssize(sensor_noise_); ++j)
    record_.observations(time(), j) += sensor_noise_[j] * sensors_.Normal();
  for (int j = 0; j < std::ssize(sensor_steps_); ++j) {
    double& value = record_.observations(time(), j);
    if (sensor_steps_[j] > 0) value = sensor_steps_[j] * std::round(value / sensor_steps_[j]);
  }
  if (std::ssize(state_) > observations_ || !sensor_noise_.empty() || !sensor_steps_.empty())
    record_.states.AppendRow(state_);
}

Transition Environment::last_step() const {
  Require(time() > 0, "no step has been taken");
  const int t = time() - 1;
  return {record_.observations[t], record_.controls[t], observation(), t,
          record_.rewards[t],      record_.terminated};
}

}  // namespace knr
