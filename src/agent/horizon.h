#pragma once

#include "knr/agent/agent_options.h"
#include "knr/agent/world_model.h"

namespace knr {

struct Horizon {
  int steps = 0;  // of the model
  std::string reason;
};

// With a policy, as far as the model can be trusted. Otherwise the problem's horizon, or else one
// that follows from how the model moves.
Horizon ChooseHorizon(const WorldModel& world, const AgentOptions& options);

// How far ahead to judge the model. That is only the start of a long plan: an unstable system makes
// any error large in the end, and feedback corrects that.
int StepsToJudge(const WorldModel& world);

// For a system whose fastest state takes `timescale` steps to cross its usual range.
int HorizonFor(double timescale);

// The options, with fewer samples and iterations if plans start from a policy.
PlannerOptions WithEffortFor(const WorldModel& world, PlannerOptions options);

// How many steps control k takes from its rest to well past any usual dead band, under max_change.
int RampSteps(const Problem& problem, int k);

}  // namespace knr
