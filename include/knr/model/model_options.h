#pragma once

#include <functional>
#include <string>
#include <vector>

#include "knr/core/fields.h"
#include "knr/features/maps.h"

namespace knr {

struct ModelOptions {
  std::string map = "default";
  Kernel kernel = Kernel::kGaussian;
  int features = 256;
  int degree = 0;
  int history = 0;
  int evidence_rows = 800;
  double delta = 0.05;
  double weight_bound = 0;
  int repeat = 1;
  // Called now and then during a fit. It may throw, which leaves the model as it was.
  std::function<void()> poll = nullptr;
  Vector lengthscales = {};

  // The defaults for fitting logs, where accuracy counts for more than the time of a rollout.
  static ModelOptions ForLogs() { return {.features = 512, .evidence_rows = 2500}; }
  void List(Fields& fields);
  // The values that `map` can take.
  static std::vector<std::string> Maps();
};

}  // namespace knr
