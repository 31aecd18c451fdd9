#pragma once

#include "knr/core/fields.h"
#include "knr/imitation/imitation_problem.h"
#include "knr/imitation/learned_policy.h"

namespace knr {

// Settings of one loop (Tu, Robey, Zhang and Matni, 2022). docs/imitation.md has their table.
enum class Method { kBc, kSmile, kDagger, kCmile, kCmileAgg };

struct ImitateOptions {
  Method method = Method::kDagger;
  int rounds = 25;
  double mixing = 0.15;
  int width = 64;
  int layers = 2;
  int steps = 0;
  double ridge = 1e-8;
  double trust = 1;
  bool compress = true;
  double stability = 0;
  double stability_rate = 1;
  std::uint64_t seed = 0;

  FeaturePtr features = nullptr;  // of the observation, for a ridge policy in place of a network
  // For the stability penalty: V for each row (x, y). If null, it is learned from the expert.
  std::function<Vector(ConstMatrixRef pairs)> lyapunov = nullptr;
  std::function<void()> poll = nullptr;  // called now and then, from any thread that rolls out
  // After each round: the trajectories so far, and the mean ‖u − the expert's‖ on this round's, of
  // the last round's fit. That is NaN in the first.
  std::function<void(int trajectories, double error)> on_round = nullptr;

  void List(Fields& fields);
};

// Throws if the options do not fit each other, or what there is to learn from.
void CheckOptions(const ImitateOptions& options, bool has_expert, bool has_features);

// Learns from one trajectory for each row of `starts`. The policy never calls the expert. If the
// expert rests at the origin and the system stays there, π(0) = 0 is built in.
LearnedPolicy Imitate(const ImitationProblem& problem, ConstMatrixRef starts,
                      const ImitateOptions& options = {});

// Behaviour cloning of recorded pairs. Throws for the other methods, which must ask an expert.
LearnedPolicy Clone(const Space& observations, const Space& controls, ConstMatrixRef x,
                    ConstMatrixRef u, const ImitateOptions& options = {.method = Method::kBc});

}  // namespace knr
