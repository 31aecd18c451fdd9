#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "knr/io/record.h"

namespace knr {

// Deviations, with one entry for each state. Process noise moves the state itself. Sensor noise is
// added to each observation, and is gone at the next.
struct NoiseLevels {
  Vector process, sensor;

  bool has_sensor_noise() const { return !sensor.empty() && std::ranges::max(sensor) > 0; }
};

// What a search of the data has found out about a model, beside its weights
// (docs/identification.md). A model that was just fitted to transitions has none of it.
struct Findings {
  // In a log, the control that acts between rows t and t + 1 is in row t + this.
  int control_shift = 0;
  NoiseLevels noise = {};
  // Row k has each state's error in free runs, between 2ᵏ and 2ᵏ⁺¹ rows after their start.
  Matrix free_run_errors = {};
  std::int64_t outliers = 0;  // wild values that were left out before the model was fitted
  std::string reason = {};    // for the structure
  std::string features = {}, features_reason = {};  // if the search chose the kind of features

  Record Save() const;
  static Findings Load(const Record& record, int states);
};

}  // namespace knr
