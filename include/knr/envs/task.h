#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "knr/core/fields.h"
#include "knr/core/random.h"
#include "knr/model/problem.h"

namespace knr {

// What happened in one episode.
struct Episode {
  Matrix observations;  // one row more than there were steps
  Matrix controls;
  Vector rewards;  // the last includes the terminal reward
  bool terminated = false;
  Matrix states = {};  // the simulator's, if they are longer than the observations

  int steps() const { return controls.rows(); }
  double Return() const;
};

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

  CostPtr CostOf(int episode) const { return episode_cost ? episode_cost(episode) : problem.cost; }
  // Throws unless the parts fit together.
  void Validate() const;
};

// One episode of a task. Its start and its noise follow from the seed and the episode's number
// alone, so that two controllers can meet the same ones.
class Simulation {
 public:
  Simulation(const Task& task, std::uint64_t seed, int episode);

  bool done() const { return record_.terminated || time() == task_.problem.steps; }
  int time() const { return record_.steps(); }
  const CostPtr& cost() const { return cost_; }
  const Vector& state() const { return state_; }  // for oracles only
  ConstVectorRef observation() const { return record_.observations[time()]; }
  // Throws std::runtime_error if the system's state or cost stops being finite.
  void Step(ConstVectorRef control);
  const Episode& record() const { return record_; }

 private:
  const Task& task_;
  CostPtr cost_;
  Random noise_;
  Vector state_, next_;
  Episode record_;
  Scratch scratch_;
};

}  // namespace knr
