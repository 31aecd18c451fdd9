#pragma once

#include "commands/commands.h"
#include "knr/envs/imitation_task.h"

namespace knr {

// Runs the expert and the policy from the same new starts. Shows final_gap, imitation_loss, the
// time of a step, and the task's own figures and replays.
void TestPolicy(const ImitationTask& task, const ImitationTask::Setup& setup,
                const LearnedPolicy& policy, std::uint64_t seed, const Progress& progress,
                JobResult& result);

}  // namespace knr
