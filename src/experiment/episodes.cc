#include "knr/experiment/episodes.h"

#include "knr/core/internal/require.h"
#include "knr/core/limits.h"
#include "stopwatch.h"

namespace knr {
namespace {

// One episode in which the agent learns from the controls that control(simulation) gives.
template <typename Control>
Episode Learn(const Task& task, Agent& agent, std::uint64_t seed, int episode,
              const Control& control) {
  Simulation simulation(task, seed, episode);
  agent.BeginEpisode(agent.problem().cost ? simulation.cost() : nullptr);
  Vector before;
  while (!simulation.done()) {
    const Vector u = control(simulation);
    before.assign(simulation.observation().begin(), simulation.observation().end());
    simulation.Step(u);
    // An agent that knows the cost needs no rewards.
    const Episode& record = simulation.record();
    agent.Observe(
        before, u, simulation.observation(),
        agent.problem().cost ? Feedback{} : Feedback{record.rewards.back(), record.terminated});
    agent.Refine();
  }
  agent.EndEpisode();
  return simulation.record();
}

}  // namespace

void AppendResult(const Agent& agent, const Episode& episode, double seconds, double oracle_reward,
                  RegretCurve& curve) {
  const Posterior& posterior = agent.model().posterior();
  const double regret = oracle_reward - episode.Return();
  curve.push_back(
      {.episode = static_cast<int>(curve.size()) + 1,
       .steps = episode.steps(),
       .total_reward = episode.Return(),
       .oracle_reward = oracle_reward,
       .regret = regret,
       .cumulative_regret = regret + (curve.empty() ? 0 : curve.back().cumulative_regret),
       .information_gain = posterior.InformationGain(),
       .effective_dimension = posterior.EffectiveDimension(),
       .beta = agent.model().Ball().beta(),
       .seconds = seconds});
}

RegretCurve RunEpisodes(const Task& task, Agent& agent, const RunOptions& options,
                        RegretCurve curve) {
  Require(options.episodes >= 1 && options.episodes <= kMaxEpisodes,
          "episodes is {}; it must be from 1 to {}", options.episodes, kMaxEpisodes);
  task.Validate();
  // The agent replans at each step, so its oracle does too.
  Task closed_loop = task;
  closed_loop.open_loop = false;

  while (std::ssize(curve) < options.episodes) {
    const int number = static_cast<int>(curve.size()) + 1;
    const Stopwatch stopwatch;
    const Episode episode = Learn(task, agent, options.seed, number, [&](const Simulation& now) {
      if (options.on_step) options.on_step();
      return agent.Act(now.observation());
    });
    const double seconds = stopwatch.Seconds();
    const std::unique_ptr<Planner> oracle =
        options.oracle ? agent.planner_factory()(task.problem.controls, agent.options().planner)
                       : nullptr;
    const double oracle_reward =
        oracle ? RunPlanner(closed_loop, *oracle, nullptr, options.seed, number, options.on_step)
                     .episode.Return()
               : EpisodeResult::kMissing;
    AppendResult(agent, episode, seconds, oracle_reward, curve);
    if (options.on_episode) options.on_episode(curve.back(), episode);
  }
  return curve;
}

Episode ReplayEpisode(const Task& task, Agent& agent, std::uint64_t seed, int episode,
                      ConstMatrixRef controls) {
  return Learn(task, agent, seed, episode, [&](const Simulation& now) {
    Require(now.time() < controls.rows, "episode {} runs past its {} controls", episode,
            controls.rows);
    return Vector(controls[now.time()].begin(), controls[now.time()].end());
  });
}

PlannedEpisode RunPlanner(const Task& task, Planner& planner, const Dynamics* model,
                          std::uint64_t seed, int episode, const std::function<void()>& on_step) {
  Simulation simulation(task, seed, episode);
  planner.Reset(DeriveSeed(seed, "planner", episode));
  const int steps = task.problem.steps;
  const bool once = task.open_loop && planner.options().horizon >= steps;
  PlannedEpisode result;
  while (!simulation.done()) {
    if (on_step) on_step();
    const int time = simulation.time();
    if (time == 0 || !once) {
      const Stopwatch stopwatch;
      result.iterations +=
          planner
              .Plan(model ? *model : *task.dynamics, *simulation.cost(),
                    model ? simulation.observation() : simulation.state(), time, steps)
              .iterations;
      result.seconds.push_back(stopwatch.Seconds());
    }
    simulation.Step(planner.controls()[once ? time : 0]);
  }
  result.episode = simulation.record();
  return result;
}

}  // namespace knr
