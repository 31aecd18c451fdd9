#pragma once

#include "knr/core/matrix.h"

namespace knr {

// What an agent means to do, as of its last control. Each matrix has one row for each step of the
// model, which is Model::repeat() steps of the system. They are empty if it made no plan.
struct AgentPlan {
  Matrix controls;
  // The observations that it expects, from the present one on, so with one row more.
  Matrix states;
  Matrix deviations;  // of those, if feedback keeps the system near the plan
  bool fallback_acted = false;
};

}  // namespace knr
