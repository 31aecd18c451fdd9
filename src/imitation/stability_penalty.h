#pragma once

#include <span>

#include "knr/imitation/imitate.h"

namespace knr {

// CMILe's constraint, as a penalty on V(x', y')/V(x, y) above the rate, at pairs of states that two
// trajectories had at one time. A pair never has to do better than the expert. The dynamics are
// linearised about the expert's controls, which is exact if they are affine in them.
class StabilityPenalty {
 public:
  // Learns V from the demonstrations, unless the options give it.
  StabilityPenalty(const ImitationProblem& problem, const ImitateOptions& options,
                   std::span<const Demonstration> demonstrations);

  // Takes new pairs.
  void Sample(const LearnedPolicy& blank, std::span<const Demonstration> demonstrations);
  // For the next few pairs.
  void AddGradient(const Network& network, VectorRef gradient);

 private:
  const ImitationProblem& problem_;
  const ImitateOptions& options_;
  std::function<Vector(ConstMatrixRef)> lyapunov_;
  // Two rows a pair.
  Matrix inputs_, targets_, next_;
  std::vector<Matrix> slopes_;  // for each control, ∂x' by the network's output
  Vector before_, allowed_;     // V(x, y), and the most that V(x', y') may be
  int turn_ = 0;
  Scratch scratch_;
};

}  // namespace knr
