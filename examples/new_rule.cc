// Compares a new exploration rule with the built-in ones on a new task, over 20 seeds. The regret
// curves and their intervals go to runs/new_rule/report.html.
#include <print>

#include "knr/knr.h"

// Move a ball from one well of a double-well potential to the other.
knr::Task Wells() {
  const auto step = [](const auto* x, const auto* u, auto* next) {
    next[1] = x[1] + 0.2 * (x[0] - x[0] * x[0] * x[0] - 0.2 * x[1] + u[0]);
    next[0] = x[0] + 0.2 * next[1];
  };
  const knr::CostPtr cost = knr::QuadraticCost({{1, 0.1}, {0.01}, {}, {1, 0}});
  return {
      .problem = {knr::Space::Unbounded(2), {{-0.5}, {0.5}}, cost, /*steps=*/30, /*horizon=*/20},
      .dynamics = knr::MakeDynamics<2, 1>(step),
      .start = [](knr::Random& random) { return knr::Vector{random.Uniform(-1.2, -0.8), 0}; },
      .noise = 0.02};
}

// Thompson sampling with half the spread.
knr::Matrix Timid(const knr::Posterior& posterior, knr::Random& random) {
  knr::Matrix weights = random.Normal(posterior.outputs(), posterior.features(), 0.5);
  knr::ScaleRows(knr::AsColumn(posterior.noise()), weights);
  posterior.OffsetMean(weights);
  return weights;
}

int main() {
  knr::Registry registry;
  registry.AddTask("wells", "Cross from one well to the other", Wells);
  registry.AddExplorer("timid", knr::ExploreBy(Timid));
  const knr::SweepOptions sweep{
      .fixed = {{"task", "wells"}, {"episodes", 6}, {"model.features", 64}},
      .grid = {{"agent", {"timid", "thompson", "optimistic", "mean"}}, {"seed", {"1..20"}}}};
  std::print("{}", knr::Sweep(registry, sweep, "runs/new_rule").Text());
}
