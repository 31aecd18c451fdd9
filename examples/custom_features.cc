// A whole program: a system of your own, a feature map of your own, and a regret experiment.
#include <cstdio>

#include "knr/knr.h"

// Each formula is written once, for doubles, derivatives and vector tiles alike.

// The truth, which only the simulation and the oracle see: a pendulum with drag. x = (θ, θ̇), and
// θ = 0 is upright.
struct DraggedPendulum {
  template <typename T>
  void operator()(const T* x, const T* u, T* next) const {
    next[1] = x[1] + 0.05 * (12.0 * sin(x[0]) - 0.1 * x[1] * knr::Abs(x[1]) + 3.0 * u[0]);
    next[0] = x[0] + 0.05 * next[1];
  }
};

struct StayUpright {
  template <typename T>
  T operator()(const T* x, const T* u) const {
    return 1.0 - cos(x[0]) + 0.01 * x[1] * x[1] + 0.001 * u[0] * u[0];
  }
};

// What we believe the change of state is made of. The agent learns the weights.
struct PendulumFeatures {
  template <typename T>
  void operator()(const T* x, const T* u, T* phi) const {
    phi[0] = sin(x[0]);
    phi[1] = x[1];
    phi[2] = x[1] * knr::Abs(x[1]);
    phi[3] = u[0];
  }
};

int main() {
  const knr::Task task{
      .problem = {.observations = knr::Space::Unbounded(2),
                  .controls = {.lower = {-2}, .upper = {2}},
                  .cost = knr::MakeCost<2, 1>(StayUpright{}),
                  .steps = 120,
                  .horizon = 40},
      .dynamics = knr::MakeDynamics<2, 1>(DraggedPendulum{}),
      .start = [](knr::Random& random) { return knr::Vector{knr::kPi + random.Uniform(-1, 1), 0}; },
      .noise = 0.002};

  knr::Agent agent(task.problem, knr::MakeFeatures<2, 1, 4>(PendulumFeatures{}, "pendulum terms"),
                   {.exploration = knr::Exploration::kOptimistic});
  const knr::RegretCurve curve = knr::RunEpisodes(task, agent, {.episodes = 5, .seed = 1});

  for (const knr::EpisodeResult& result : curve) {
    std::printf("episode %d: return %7.2f, oracle %7.2f\n", result.episode, result.total_reward,
                result.oracle_reward);
  }
  return curve.back().regret < 15 ? 0 : 1;
}
