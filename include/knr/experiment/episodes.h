#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "knr/agent/agent.h"
#include "knr/envs/task.h"
#include "knr/experiment/mpc.h"

namespace knr {

struct EpisodeOptions {
  std::uint64_t seed = 0;  // of the start and the system's noise
  int episode = 1;
  int most_steps = std::numeric_limits<int>::max();  // cuts the episode short
  // Called before each step. It may throw, to stop the run.
  std::function<void()> on_step = nullptr;
};

// The loop that joins a controller and an environment, for one episode. A control outside its space
// is moved to the nearest one inside.
Episode RunEpisode(Environment& environment, Controller& controller,
                   const EpisodeOptions& options = {});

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
  double beta = kMissing;  // Agent::beta, as the episode ended
  double seconds = 0;      // the agent's own, fits included
};

using RegretCurve = std::vector<EpisodeResult>;

// Numbers a result, works out its regrets from its two rewards, and adds it.
void AppendRegret(EpisodeResult result, RegretCurve& curve);

// Adds the result of the episode that the controller has just ended. `oracle_reward` may be NaN.
void AppendResult(const Controller& controller, const Episode& episode, double seconds,
                  double oracle_reward, RegretCurve& curve);

struct RunOptions {
  int episodes = 10;
  std::uint64_t seed = 0;  // of the starts and the system's noise
  bool oracle = true;      // see Oracle (oracle.h); a task with no dynamics has none
  // Called before each step. It may throw, to stop the run.
  std::function<void()> on_step = nullptr;
  std::function<void(const EpisodeResult&, const Episode&)> on_episode = nullptr;
  // If positive, the run also ends after so many steps in all, which may cut its last episode
  // short.
  std::int64_t total_steps = 0;
  // The oracle's planner. By default it is the one that an Agent was given, or else MPPI.
  std::optional<PlannerOptions> planner = {};
  PlannerFactory make_planner = nullptr;
};

// Runs episodes until `curve` has options.episodes of them, and returns it. To go on with an
// earlier run, pass its controller and its curve.
RegretCurve RunEpisodes(const Task& task, Controller& controller, const RunOptions& options = {},
                        RegretCurve curve = {});

// Shows a controller an episode again by applying its controls, without asking it to act. That
// leaves an Agent with a built-in explorer bit for bit as it was after the episode.
Episode ReplayEpisode(Environment& environment, Controller& controller, std::uint64_t seed,
                      int episode, ConstMatrixRef controls);

struct PlannedEpisode {
  Episode episode;
  Vector seconds;  // of each call to the planner
  std::int64_t iterations = 0;
};

// One episode under an MpcController that sees the whole state.
PlannedEpisode RunPlanner(const Task& task, Planner& planner, const Dynamics* model,
                          std::uint64_t seed, int episode,
                          const std::function<void()>& on_step = nullptr,
                          const MpcOptions& options = {});

}  // namespace knr
