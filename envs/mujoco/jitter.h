#pragma once

#include "knr/envs/mujoco.h"
#include "library.h"

namespace knr::mj {

// Calls `change` on qpos and qvel, and then normalises the quaternions. A Jitter within `change`
// knows where they are, even if it is wrapped in another function or given only a part of qpos.
void ChangeStart(const mjModel& model, const MujocoDynamics::Change& change, mjData& data);

}  // namespace knr::mj
