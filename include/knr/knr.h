#pragma once

// All of knr. A file that writes no formulas compiles faster with the single headers that it needs,
// since the adaptors bring in Ceres's Jets and Eigen.

#include "knr/agent/agent.h"
#include "knr/cli/main.h"
#include "knr/core/adaptor.h"
#include "knr/core/error.h"
#include "knr/core/simd.h"
#include "knr/core/threads.h"
#include "knr/envs/tasks.h"
#include "knr/experiment/episodes.h"
#include "knr/experiment/recorder.h"
#include "knr/features/adaptor.h"
#include "knr/features/maps.h"
#include "knr/model/simulation_lemma.h"
#include "knr/planners/ddp.h"
#include "knr/planners/lqr.h"
#include "knr/planners/trajectory.h"
