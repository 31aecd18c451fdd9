#pragma once

#include <vector>

#include "knr/core/cost.h"

namespace knr {

enum class Norm { kSquared, kL2, kL1 };

// weight·‖z[entries] − z[target_entries] − target‖, for z = (x', u).
struct NormTerm {
  std::vector<int> entries = {};
  double weight = 1;
  Norm norm = Norm::kSquared;
  Vector target = {};                    // as long as `entries`
  std::vector<int> target_entries = {};  // as long, or empty
};

// The sum of the terms.
CostPtr NormCost(int states, int controls, std::vector<NormTerm> terms);

}  // namespace knr
