#pragma once

#include <string>
#include <vector>

#include "knr/core/fields.h"
#include "knr/features/maps.h"

namespace knr {

struct ModelOptions {
  std::string map = "default";
  Kernel kernel = Kernel::kGaussian;
  int features = 256;
  int degree = 3;
  int evidence_rows = 800;
  double delta = 0.05;
  double weight_bound = 0;

  void List(Fields& fields);
  // The values that `map` can take.
  static std::vector<std::string> Maps();
};

}  // namespace knr
