#pragma once

#include "commands/learned_loop.h"
#include "knr/envs/imitation_task.h"

namespace knr {

// The expert is the planner of a finished run. It teaches inside that run's model, so the system
// itself is needed only for the test, which leaves its noise out.
class Distillation final : public ImitationTask {
 public:
  Distillation(const Registry& registry, const std::filesystem::path& folder)
      : ImitationTask(250, 100), loop_(registry, folder) {}

  Setup Make(std::uint64_t seed) const override;
  Verdict Judge(const Setup& setup, const Trials& trials, std::uint64_t seed) const override;

  // The options of the run.
  const Settings& config() const { return loop_.config(); }

 private:
  LearnedLoop loop_;
};

}  // namespace knr
