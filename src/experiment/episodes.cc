#include "knr/experiment/episodes.h"

#include "knr/agent/lookahead.h"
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

void AppendRegret(EpisodeResult result, RegretCurve& curve) {
  result.episode = static_cast<int>(curve.size()) + 1;
  result.regret = result.oracle_reward - result.total_reward;
  result.cumulative_regret = result.regret + (curve.empty() ? 0 : curve.back().cumulative_regret);
  curve.push_back(result);
}

void AppendResult(const Agent& agent, const Episode& episode, double seconds, double oracle_reward,
                  RegretCurve& curve) {
  const Posterior& posterior = agent.model().posterior();
  AppendRegret({.steps = episode.steps(),
                .total_reward = episode.Return(),
                .oracle_reward = oracle_reward,
                .information_gain = posterior.InformationGain(),
                .effective_dimension = posterior.EffectiveDimension(),
                .beta = agent.model().Ball().beta(),
                .seconds = seconds},
               curve);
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
        oracle ? RunPlanner(closed_loop, *oracle, nullptr, options.seed, number, options.on_step,
                            {agent.model().repeat(), agent.value()})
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

Pilot::Pilot(const Task& task, Planner& planner, const Dynamics* model, const Foresight& foresight)
    : task_(task),
      planner_(planner),
      truth_(Repeated(task.dynamics, foresight.repeat)),
      model_(model ? *model : *truth_),
      foresight_(foresight),
      end_(foresight.value ? Planner::kNoEnd : HeldSteps(task.problem.steps, foresight.repeat)),
      once_(task.open_loop && planner.options().horizon >= end_) {}

ConstVectorRef Pilot::Act(ConstVectorRef state, const CostPtr& cost, int time) {
  const auto& [repeat, value] = foresight_;
  if (Plans(time)) {
    const CostPtr planned =
        WithTerminalValue(Repeated(cost, repeat, task_.problem.observations.angles), value);
    iterations_ +=
        planner_.Plan(model_, *planned, state.first(model_.states()), time / repeat, end_)
            .iterations;
  }
  return planner_.controls()[once_ ? time / repeat : 0];
}

PlannedEpisode RunPlanner(const Task& task, Planner& planner, const Dynamics* model,
                          std::uint64_t seed, int episode, const std::function<void()>& on_step,
                          const Foresight& foresight) {
  Simulation simulation(task, seed, episode);
  planner.Reset(DeriveSeed(seed, "planner", episode));
  Pilot pilot(task, planner, model, foresight);
  PlannedEpisode result;
  while (!simulation.done()) {
    if (on_step) on_step();
    const Stopwatch stopwatch;
    const ConstVectorRef control = pilot.Act(simulation);
    if (pilot.Plans(simulation.time())) result.seconds.push_back(stopwatch.Seconds());
    simulation.Step(control);
  }
  result.iterations = pilot.iterations();
  result.episode = simulation.record();
  return result;
}

}  // namespace knr
