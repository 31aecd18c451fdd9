#pragma once

#include <cstdint>

#include "knr/core/cost.h"

namespace knr {

struct EpisodeStart {
  int episode = 1;         // counted from 1
  std::uint64_t seed = 0;  // of the run
  CostPtr cost = nullptr;  // of this episode, if the environment states it
};

// Anything that acts: an agent, the oracle, a fixed policy, or a baseline of your own. RunEpisode
// calls BeginEpisode, then Act, Observe and Refine at each step, and last EndEpisode.
class Controller {
 public:
  virtual ~Controller() = default;

  virtual void BeginEpisode(const EpisodeStart& /*start*/) {}
  virtual Vector Act(ConstVectorRef observation) = 0;
  // `step` has the control that was really applied. Its vectors last only for this call.
  virtual void Observe(const Transition& /*step*/) {}
  // For slow work, at a moment when the system can wait.
  virtual void Refine() {}
  virtual void EndEpisode() {}
};

}  // namespace knr
