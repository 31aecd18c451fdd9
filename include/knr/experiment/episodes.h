#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "knr/agent/agent.h"
#include "knr/envs/task.h"

namespace knr {

// One row of episodes.csv. What was not measured is NaN.
struct EpisodeResult {
  static constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

  int episode = 0;  // counted from 1
  int steps = 0;
  double total_reward = 0;
  double oracle_reward = kMissing;
  double regret = kMissing;  // the oracle's return minus the agent's; it can be negative
  double cumulative_regret = kMissing;
  double information_gain = kMissing;
  double effective_dimension = kMissing;
  double beta = kMissing;
  double seconds = 0;  // the agent's own, fits included
};

using RegretCurve = std::vector<EpisodeResult>;

// Numbers a result, works out its regrets from its two rewards, and adds it.
void AppendRegret(EpisodeResult result, RegretCurve& curve);

// Adds the result of the episode that the agent has just ended. `oracle_reward` may be NaN.
void AppendResult(const Agent& agent, const Episode& episode, double seconds, double oracle_reward,
                  RegretCurve& curve);

struct RunOptions {
  int episodes = 10;
  std::uint64_t seed = 0;  // of the starts and the system's noise
  // The oracle is the agent's planner on the true dynamics, from the same start and with the same
  // noise. It holds controls as long, and has the agent's terminal value.
  bool oracle = true;
  // Called before each step. It may throw, to stop the run.
  std::function<void()> on_step = nullptr;
  std::function<void(const EpisodeResult&, const Episode&)> on_episode = nullptr;
};

// Runs episodes until `curve` has options.episodes of them, and returns it. To go on with an
// earlier run, pass its agent and its curve.
RegretCurve RunEpisodes(const Task& task, Agent& agent, const RunOptions& options = {},
                        RegretCurve curve = {});

// Shows an agent an episode again by applying its controls, without planning. That leaves the agent
// bit for bit as it was after the episode.
Episode ReplayEpisode(const Task& task, Agent& agent, std::uint64_t seed, int episode,
                      ConstMatrixRef controls);

// How a planner that does not learn sees further than its horizon.
struct Foresight {
  int repeat = 1;              // the steps that a control is held for
  FeaturePtr value = nullptr;  // see WithTerminalValue
};

// Controls a task with a planner. It plans on the truth, or on `model` if that is not null; a
// model's step is one held control. It refers to its arguments.
class Pilot {
 public:
  Pilot(const Task& task, Planner& planner, const Dynamics* model, const Foresight& foresight);

  // Whether Act calls the planner at this step. If the task is open-loop and the horizon spans it,
  // that is the first step alone.
  bool Plans(int time) const { return once_ ? time == 0 : time % foresight_.repeat == 0; }
  // `state` may be just the observation if there is a model.
  ConstVectorRef Act(ConstVectorRef state, const CostPtr& cost, int time);
  ConstVectorRef Act(const Simulation& now) { return Act(now.state(), now.cost(), now.time()); }
  std::int64_t iterations() const { return iterations_; }

 private:
  const Task& task_;
  Planner& planner_;
  DynamicsPtr truth_;
  const Dynamics& model_;
  Foresight foresight_;
  int end_;
  bool once_;
  std::int64_t iterations_ = 0;
};

struct PlannedEpisode {
  Episode episode;
  Vector seconds;  // of each call to the planner
  std::int64_t iterations = 0;
};

// One episode under a planner.
PlannedEpisode RunPlanner(const Task& task, Planner& planner, const Dynamics* model,
                          std::uint64_t seed, int episode,
                          const std::function<void()>& on_step = nullptr,
                          const Foresight& foresight = {});

}  // namespace knr
