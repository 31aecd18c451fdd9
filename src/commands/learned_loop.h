#pragma once

#include <filesystem>

#include "job.h"
#include "knr/experiment/episodes.h"
#include "knr/experiment/registry.h"

namespace knr {

// Controls one episode. Each episode gets its own.
using ControlLaw = std::function<ConstVectorRef(ConstVectorRef observation, int time)>;

// What a finished `knr run` has left: its task, its model, frozen at the mean, and its planner.
class LearnedLoop {
 public:
  LearnedLoop(const Registry& registry, const std::filesystem::path& folder);

  const Task& task() const { return task_; }
  const Settings& config() const { return config_; }
  const DynamicsPtr& model() const { return model_; }  // of one held control
  int repeat() const { return mpc_.repeat; }

  // Plans on the model, as if the episode had no end. It refers to this object.
  ControlLaw MakeLaw(std::uint64_t seed) const;

 private:
  Settings config_;
  Task task_, endless_;
  PlannerOptions options_;
  PlannerFactory make_planner_;
  DynamicsPtr model_;
  MpcOptions mpc_;
};

// The agent's options among those of a run.
AgentOptions AgentOptionsOf(const Settings& config);

// The task that the options of a run name.
Task TaskOf(const Registry& registry, const Settings& config);

// One episode of the task under the law.
Episode Play(const Task& task, const ControlLaw& law, std::uint64_t seed, int episode,
             const Progress& progress);

}  // namespace knr
