#pragma once

#include "knr/agent/explorer.h"

namespace knr {

// A filtered state jumps at each observation, and on an unstable system the last plan then leads
// far astray, further than a few iterations can mend. This bends that plan back onto its own path
// by linear feedback, and improves it by one iteration of DDP. It does nothing if the model has no
// sensor noise. `last_state` is where the plan started, one step ago.
void SteerLastPlan(const Situation& now, const Hypothesis& hypothesis, ConstVectorRef last_state);

}  // namespace knr
