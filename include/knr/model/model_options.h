#pragma once

#include <functional>
#include <string>
#include <vector>

#include "knr/core/fields.h"
#include "knr/features/maps.h"

namespace knr {

struct ModelOptions {
  // For `history`, `repeat` and `delay`: an agent, or Identify, finds the value from the data.
  static constexpr int kFind = -1;

  std::string map = "default";
  Kernel kernel = Kernel::kGaussian;
  int features = 256;
  int degree = 0;
  int history = kFind;
  int evidence_rows = 800;
  double delta = 0.05;
  double weight_bound = 0;
  int repeat = kFind;
  // Called now and then during a fit. It may throw, which leaves the model as it was.
  std::function<void()> poll = nullptr;
  Vector lengthscales = {};
  int delay = kFind;
  Vector sensor_noise = {};

  // The defaults for fitting logs, where accuracy counts for more than the time of a rollout.
  static ModelOptions ForLogs() { return {.features = 512, .evidence_rows = 2500}; }
  // With what is still to be found at its simplest: no history, no delay, and single steps.
  ModelOptions Settled() const;
  // One entry for each state, or none if it is to be found.
  Vector SensorNoise(int states) const;
  void List(Fields& fields);
  // The values that `map` can take.
  static std::vector<std::string> Maps();
};

}  // namespace knr
