// A cost that changes from episode to episode. The goal moves, and the model is kept.
#include <cstdio>

#include "knr/knr.h"

int main() {
  // A mass on a stiffening spring.
  const auto spring = [](const auto* x, const auto* u, auto* next) {
    next[1] = x[1] + 0.1 * (u[0] - x[0] - 0.5 * x[0] * x[0] * x[0]);
    next[0] = x[0] + 0.1 * next[1];
  };
  const auto cost_of = [](int episode) {
    return knr::QuadraticCost({.state_weights = {1, 0.02},
                               .control_weights = {1e-4},
                               .goal = {std::sin(2.0 * episode), 0}});
  };
  const knr::Task task{.problem = {.observations = knr::Space::Unbounded(2),
                                   .controls = {.lower = {-3}, .upper = {3}},
                                   .cost = cost_of(1),
                                   .steps = 50,
                                   .horizon = 15},
                       .dynamics = knr::MakeDynamics<2, 1>(spring),
                       .start = [](knr::Random&) { return knr::Vector{0, 0}; },
                       // In a loop of your own, pass the cost to Agent::BeginEpisode.
                       .episode_cost = cost_of};

  knr::Agent agent(task.problem);
  const knr::RegretCurve curve = knr::RunEpisodes(task, agent, {.episodes = 6});
  for (const knr::EpisodeResult& result : curve) {
    std::printf("goal %5.2f: regret %.3f\n", std::sin(2.0 * result.episode), result.regret);
  }
  return curve.back().cumulative_regret - curve[1].cumulative_regret < 0.2 ? 0 : 1;
}
