#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "knr/core/fields.h"
#include "knr/core/random.h"
#include "knr/envs/environment.h"

namespace knr {

// All that lies within `radius` of the line from (x, y) to (x2, y2). y points up.
struct Shape {
  double x = 0, y = 0, x2 = 0, y2 = 0, radius = 0;
  int color = 0;  // of the reports' palette; −1 is grey

  static Shape Line(double x, double y, double x2, double y2) { return {x, y, x2, y2, 0}; }
  static Shape Disc(double x, double y, double radius) { return {x, y, x, y, radius}; }
};

// How reports draw a task. All of it is optional.
struct Scene {
  std::vector<Shape> background = {};
  // The same number of shapes for every state.
  std::function<std::vector<Shape>(ConstVectorRef state)> draw = nullptr;
  bool has_position = false;  // the first two observations are x and y, so paths can be drawn
};

// An episode for a report to animate.
struct Replay {
  std::string title;
  Episode episode;
};

// A simulated system, and the problem that it sets. A learner is given only `problem`.
struct Task {
  Problem problem;
  DynamicsPtr dynamics;                         // the truth; its state begins with the observation
  std::function<Vector(Random& random)> start;  // a state
  double noise = 0;                             // deviation, added to each observed state each step
  // Replaces problem.cost in each episode (counted from 1), if the cost changes.
  std::function<CostPtr(int episode)> episode_cost = nullptr;
  std::function<bool(const Episode&)> success = nullptr;
  // A trajectory optimisation: `knr plan` solves it once an episode, over all its steps.
  bool open_loop = false;
  Scene scene = {};
  // Options that the command line takes in place of the defaults, by their keys.
  Settings options = {};
  // What `knr plan` plans on in place of the truth. Its state is the observation.
  DynamicsPtr planning_model = nullptr;
  Vector state_noise = {};  // a deviation for each observed state, in place of `noise`
  // For a system that can only be stepped, in place of `start`. Then `dynamics` is for the oracle
  // alone, and it and the cost may be null. The oracle gets an environment of its own.
  std::function<std::unique_ptr<Environment>(const Problem& problem)> environment = nullptr;
  // A deviation for each observation, added to what a controller sees and not to the state.
  Vector sensor_noise = {};
  // For each observation, the step that its sensor then rounds to; 0 for none.
  Vector sensor_steps = {};

  CostPtr CostOf(int episode) const { return episode_cost ? episode_cost(episode) : problem.cost; }
  // Throws unless the parts fit together.
  void Validate() const;
};

// The environment that simulates a task. It refers to the task. Step throws std::runtime_error if
// the system's state or cost stops being finite.
class Simulation final : public Environment {
 public:
  explicit Simulation(const Task& task);
  // Reset to the start of that episode.
  Simulation(const Task& task, std::uint64_t seed, int episode);

 private:
  Start Begin(std::uint64_t seed, int episode) override;
  Result Advance(VectorRef control, VectorRef next) override;

  const Task& task_;
  Random noise_{0};
  Scratch scratch_;
};

// The task's own environment, or else its simulation.
std::unique_ptr<Environment> MakeEnvironment(const Task& task);

}  // namespace knr
