#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "knr/model/model.h"

namespace knr {

// One unbroken stretch of a log. Both parts have one row for each time step, with NaN where a value
// is missing.
struct Recording {
  Matrix states, controls;
};

struct IdentifyOptions {
  // The history, the stride (`repeat`) and the sensor noise are found unless they are set here.
  ModelOptions model = ModelOptions::ForLogs();
  // The control that acts between rows t and t + 1 is in row t + this. It is found if not given.
  std::optional<int> control_shift = std::nullopt;
  std::uint64_t seed = 0;
};

// A model that simulates the recorded system (docs/identification.md). It finds the structure from
// the data, and refines the weights on the error of free runs where that helps on held-out rows.
//
//   const knr::Model model = knr::Identify({{states, controls}}, observation_space, control_space);
//   const knr::Prediction run = model.Simulate(first_states, other_controls);
Model Identify(std::vector<Recording> recordings, const Space& observations, const Space& controls,
               const Prior& prior = {}, const IdentifyOptions& options = {});

}  // namespace knr
