// Runs the planner of coordinate_search.h under a learning agent, and beside DDP.
#include <cstdio>

#include "coordinate_search.h"
#include "knr/envs/tasks.h"
#include "knr/experiment/episodes.h"

int main() {
  knr::Task task = knr::Unicycle();
  task.problem.steps = 20;

  knr::Agent agent(task.problem, {.planner = {.horizon = 10, .samples = 100}},
                   CoordinateSearch::Make);
  const knr::RegretCurve curve = knr::RunEpisodes(task, agent, {.episodes = 4});
  std::printf("learning with coordinate search: return %.1f\n", curve.back().total_reward);

  // A planner on its own.
  knr::PlannerOptions options{.name = "ddp", .horizon = 20, .iterations = 100};
  const auto ddp = knr::MakePlanner(task.problem.controls, options);
  const knr::PlanSummary summary =
      ddp->Plan(*task.dynamics, *task.problem.cost, knr::Vector{-1, -1, 1});
  std::printf("DDP on the true system: return %.1f, with %.2f as the first speed\n", -summary.cost,
              ddp->controls()(0, 0));
  return -curve.back().total_reward < 1.5 * summary.cost ? 0 : 1;
}
