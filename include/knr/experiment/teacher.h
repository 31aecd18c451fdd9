#pragma once

#include "knr/agent/agent.h"
#include "knr/imitation/imitation_problem.h"

namespace knr {

// For Imitate, to distil an agent into a policy. The expert plans on the mean of what the agent
// believes, within its limits. It teaches on `dynamics`, or else inside the agent's own model, in
// trajectories of `steps` steps. Throws if the agent's control is no function of the observation.
ImitationProblem AgentAsTeacher(const Agent& agent, int steps, DynamicsPtr dynamics = nullptr);

}  // namespace knr
