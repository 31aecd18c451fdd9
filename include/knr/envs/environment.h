#pragma once

#include <cstdint>

#include "knr/core/cost.h"
#include "knr/core/random.h"
#include "knr/core/space.h"
#include "knr/model/problem.h"

namespace knr {

// What happened in one episode.
struct Episode {
  Matrix observations;  // one row more than there were steps
  Matrix controls;
  Vector rewards;  // the last includes the terminal reward
  bool terminated = false;
  Matrix states = {};  // the simulator's, if they are more than the observations show

  int steps() const { return controls.rows(); }
  double Return() const;
  // They begin with the observations, free of sensor noise.
  const Matrix& true_states() const { return states.rows() > 0 ? states : observations; }
};

// Anything that is acted on: a simulated task, a Gymnasium environment, or a machine. It records
// its episode. To add one, override Begin and Advance.
class Environment {
 public:
  // Of the problem it keeps the spaces, and `steps`, after which an episode is over.
  explicit Environment(const Problem& problem);
  virtual ~Environment() = default;

  // The start and the noise should follow from the seed and the episode's number alone, so that two
  // controllers can meet the same ones.
  void Reset(std::uint64_t seed, int episode);
  void Step(ConstVectorRef control);

  bool done() const { return done_; }
  int time() const { return record_.steps(); }
  ConstVectorRef observation() const { return record_.observations[time()]; }
  const Vector& state() const { return state_; }  // for oracles only
  // The cost of this episode, or null if rewards are all that it gives.
  const CostPtr& cost() const { return cost_; }
  const Space& controls() const { return controls_; }
  // It refers to the record, until the next step.
  Transition last_step() const;
  const Episode& record() const { return record_; }

 protected:
  struct Start {
    Vector state;  // it begins with the observation
    CostPtr cost = nullptr;
    // As in a Task.
    Vector sensor_noise = {}, sensor_steps = {};
  };
  struct Result {
    double reward = 0;
    bool terminated = false;
    bool truncated = false;  // ended early, though the future would have counted
  };

  virtual Start Begin(std::uint64_t seed, int episode) = 0;
  // Writes the state that follows state(). It may change the control to what was really applied.
  virtual Result Advance(VectorRef control, VectorRef next) = 0;

 private:
  void RecordState();

  int observations_, steps_;
  Space controls_;
  CostPtr cost_;
  Vector state_, next_, applied_, sensor_noise_, sensor_steps_;
  Random sensors_{0};
  Episode record_;
  bool done_ = true;
};

}  // namespace knr
