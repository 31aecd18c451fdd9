#pragma once

#include "knr/core/dynamics.h"
#include "knr/core/space.h"

namespace knr {

// The last few steps, as further inputs of a model, for lagging actuators and for sensors that see
// only positions. The memory is the last `steps` changes of the observation, then the last `steps`
// + `delay` controls, each latest first. Changes are far better conditioned than the observations
// themselves.
class History {
 public:
  History(Space observations, Space controls, int steps, int delay = 0);

  int steps() const { return steps_; }
  int delay() const { return delay_; }
  // How many steps it takes to fill the memory.
  int length() const { return steps_ + delay_; }
  int size() const { return steps_ * observations() + length() * controls(); }
  Space space() const;
  Space Inputs() const;  // of a model: (x, u, memory)
  // The memory before anything has happened: no change, and controls at rest.
  Vector Empty() const;

  // Writes the memory after a step. It may not overlap `memory`.
  template <typename T>
  void Advance(const T* memory, const T* x, const T* u, const T* next, T* advanced) const {
    if (length() == 0) return;
    const int n = observations_.size(), m = controls_.size(), changes = steps_ * n;
    if (steps_ > 0) {
      for (int i = 0; i < n; ++i) advanced[i] = next[i] - x[i];
      for (const int i : observations_.angles) advanced[i] = WrapAngle(advanced[i]);
      std::copy_n(memory, changes - n, advanced + n);
    }
    std::copy_n(u, m, advanced + changes);
    std::copy_n(memory + changes, (length() - 1) * m, advanced + changes + m);
  }

  // Turns a model's dynamics, whose controls are (u, memory, the rest), into dynamics on the state
  // (x, memory). With `max_change`, each control stays that near to the last one, which then ends
  // the state. If there is neither memory nor a limit, it returns `dynamics`.
  DynamicsPtr Close(DynamicsPtr dynamics, const Vector& max_change = {}) const;

  int observations() const { return observations_.size(); }
  int controls() const { return controls_.size(); }
  const Space& observation_space() const { return observations_; }

 private:
  Space observations_, controls_;
  int steps_, delay_;
};

}  // namespace knr
