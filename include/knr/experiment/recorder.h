#pragma once

#include <filesystem>
#include <memory>

#include "knr/experiment/episodes.h"

namespace knr {

// Writes the result folder of `knr run` for episodes that a loop of the user's has run.
class Recorder {
 public:
  // Throws if the folder is not empty. `task_name` labels the run in reports.
  Recorder(const std::filesystem::path& folder, const std::string& task_name, const Agent& agent);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  // Call it when the agent has just ended the episode. `oracle_reward` may be NaN.
  void Add(const Agent& agent, const Episode& episode, double seconds, double oracle_reward);
  // Writes the model, the report and the summary, if there was an episode.
  void Finish(const Agent& agent);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace knr
