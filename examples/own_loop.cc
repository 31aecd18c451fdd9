// An agent inside a loop of your own, for a system that only you can step: a heated tank that is
// never reset. The model is then saved, loaded and asked for a prediction.
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "knr/agent/agent.h"

namespace {

// Stands for the hardware. The heater warms the wall, and the wall warms the water.
knr::Vector StepTank(const knr::Vector& celsius, double watts) {
  const double wall = celsius[0], water = celsius[1];
  return {wall + 0.004 * watts - 0.3 * (wall - water),
          water + 0.05 * (wall - water) - 0.002 * std::pow(std::abs(water - 20), 1.25)};
}

}  // namespace

int main() {
  const knr::Problem problem{
      .observations = knr::Space::Unbounded(2),
      .controls = {.lower = {0}, .upper = {2000}},
      .cost =
          knr::QuadraticCost({.state_weights = {0, 1}, .control_weights = {0}, .goal = {0, 60}}),
      .horizon = 20};
  knr::Agent agent(problem);

  knr::Vector x = {20, 20};
  agent.BeginEpisode();
  for (int step = 0; step < 200; ++step) {
    const knr::Vector u = agent.Act(x);
    const knr::Vector next = StepTank(x, u[0]);
    agent.Observe(x, u, next);
    agent.Refine();  // the tank is slow enough to wait for a refit
    x = next;
  }
  std::printf("the water is at %.2f °C\n", x[1]);

  agent.model().Save("tank.knr");
  const knr::Model model = knr::Model::Load("tank.knr");
  std::filesystem::remove("tank.knr");
  const knr::Prediction next = model.Predict(knr::AsRow(x), knr::Matrix{{0}});
  std::printf("with the heater off, the wall goes to %.2f ± %.2g °C\n", next.mean(0, 0),
              next.deviation(0, 0));
  return std::abs(x[1] - 60) < 0.3 && std::abs(next.mean(0, 0) - StepTank(x, 0)[0]) < 0.1 ? 0 : 1;
}
