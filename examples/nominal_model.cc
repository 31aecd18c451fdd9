// A nominal model, whose error alone is learned: the drawings give a pendulum's inertia and weight,
// but not the friction in its bearing.
#include <cstdio>

#include "knr/knr.h"

namespace {

knr::DynamicsPtr PendulumWithFriction(double friction) {
  return knr::MakeDynamics<2, 1>([friction](const auto* x, const auto* u, auto* next) {
    next[1] = x[1] + 0.05 * (12.0 * sin(x[0]) + 3.0 * u[0] - friction * tanh(x[1]));
    next[0] = x[0] + 0.05 * next[1];
  });
}

}  // namespace

int main() {
  knr::Task task{
      .problem = {.observations = knr::Space::Unbounded(2),
                  .controls = {.lower = {-2}, .upper = {2}},
                  .cost = knr::QuadraticCost(
                      {.state_weights = {1, 0.1}, .control_weights = {0.001}, .angles = {0}}),
                  .steps = 150,
                  .horizon = 40,
                  .prior = {.nominal = PendulumWithFriction(0)}},
      .dynamics = PendulumWithFriction(1.5),
      .start = [](knr::Random&) { return knr::Vector{knr::kPi, 0}; }};
  task.problem.observations.angles = {0};

  knr::Agent agent(task.problem);
  const knr::RegretCurve curve = knr::RunEpisodes(task, agent, {.episodes = 3});
  for (const knr::EpisodeResult& result : curve) {
    std::printf("episode %d: return %.1f, oracle %.1f\n", result.episode, result.total_reward,
                result.oracle_reward);
  }
  const knr::Vector x = {2, 3}, u = {1};
  const double error = (*agent.model().MeanDynamics())(x, u)[1] - (*task.dynamics)(x, u)[1];
  std::printf("error in the next velocity: %.1e, against the nominal model's 7.5e-02\n", error);
  return std::abs(error) < 0.0075 ? 0 : 1;
}
