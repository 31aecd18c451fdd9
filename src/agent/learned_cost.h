#pragma once

#include <optional>

#include "knr/core/cost.h"
#include "knr/features/weighted_features.h"

namespace knr {

// The parts of a cost that is partly learned. Any of them may be missing.
struct CostParts {
  int states = 0, controls = 0, memory = 0;
  CostPtr given = nullptr;

  // The reward is `baseline` plus the first output at (x, u, memory), kept within bounds and below
  // the ceiling, less the length of the other outputs.
  std::optional<WeightedFeatures> reward = {}, ceiling = {};
  double baseline = 0, least = 0, most = 0;
  bool reward_reads_next = false;  // whether x' follows those inputs

  // The outputs of TerminationModel at x'.
  std::optional<WeightedFeatures> termination = {};
  bool reads_termination = false;  // whether the running cost needs them
  double least_final = 0, most_final = 0;
  double hope = 0;     // the most that is added to the final reward, where no episode has ended yet
  double caution = 0;  // the most that the distance from the start can cost
  double survival_value = 0;  // earned by being alive at the end of a plan

  // A bonus for the sum of the squared outputs at x'.
  std::optional<WeightedFeatures> novelty = {};
  double novelty_bonus = 0;
};

// A cost on the state (x, memory).
CostPtr MakeLearnedCost(CostParts parts);

}  // namespace knr
