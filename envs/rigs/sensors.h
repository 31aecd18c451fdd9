#pragma once

#include "knr/envs/task.h"

namespace knr {

struct Sensors {
  int delay;            // in steps
  Vector noise, steps;  // as in a Task
};

// The task as seen through these sensors. Its state gains the readings that are on their way, so
// costs and limits meet each true value `delay` steps late.
Task WithSensors(Task task, const Sensors& sensors);

}  // namespace knr
