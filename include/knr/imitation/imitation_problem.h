#pragma once

#include <functional>

#include "knr/core/dynamics.h"
#include "knr/core/random.h"
#include "knr/core/space.h"

namespace knr {

// Writes the expert's control for each row of observations. Within one rollout, a row is always the
// same trajectory, so an expert may keep a plan for it.
using Expert = std::function<void(ConstMatrixRef observations, int time, MatrixRef controls)>;

struct ImitationProblem {
  Space observations;
  Space controls;
  DynamicsPtr dynamics;  // its state begins with the observation
  // Called for each rollout, from any thread.
  std::function<Expert(std::uint64_t seed)> make_expert;
  int steps = 0;
  // How many trajectories make a rollout. With 0, all do, on the calling thread.
  int rows_at_once = 1;
  // Ends a trajectory, as does a state that is not finite.
  std::function<bool(ConstVectorRef state)> has_failed = nullptr;

  // Throws unless the parts fit together.
  void Validate() const;
  // Throws if so many trajectories would pass kMaxDataBytes.
  void RequireRoomFor(int trajectories) const;
};

// For an expert that is a function f(x, u) of one observation.
inline auto StatelessExpert(std::function<void(ConstVectorRef, VectorRef)> f) {
  return [f = std::move(f)](std::uint64_t) -> Expert {
    return [f](ConstMatrixRef x, int, MatrixRef u) {
      for (int i = 0; i < x.rows; ++i) f(x[i], u[i]);
    };
  };
}

struct Demonstration {
  Matrix states;           // one row more than the controls, unless it failed
  Matrix expert, applied;  // controls
  bool failed = false;
};

// Turns the expert's controls into those that are applied, for the trajectories from `first` on.
using Steering = std::function<void(int first, int time, ConstMatrixRef observations,
                                    ConstMatrixRef expert, MatrixRef applied, Scratch& scratch)>;

// One trajectory from each row of `starts`, on all threads. With no steering, the expert acts.
std::vector<Demonstration> Demonstrate(const ImitationProblem& problem, ConstMatrixRef starts,
                                       const Steering& steering, std::uint64_t seed,
                                       const std::function<void()>& poll = nullptr);

}  // namespace knr
