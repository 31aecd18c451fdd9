#include "knr/experiment/episodes.h"

#include "core/require.h"
#include "core/stopwatch.h"
#include "knr/core/limits.h"
#include "knr/experiment/oracle.h"

namespace knr {
namespace {

// Applies recorded controls, and passes all else on.
class Replayer final : public Controller {
 public:
  Replayer(Controller& inner, ConstMatrixRef controls) : inner_(inner), controls_(controls) {}

  void BeginEpisode(const EpisodeStart& start) override { inner_.BeginEpisode(start); }
  Vector Act(ConstVectorRef) override { return {std::from_range, controls_[time_++]}; }
  void Observe(const Transition& step) override { inner_.Observe(step); }
  void Refine() override { inner_.Refine(); }
  void EndEpisode() override { inner_.EndEpisode(); }

 private:
  Controller& inner_;
  ConstMatrixRef controls_;
  int time_ = 0;
};

std::unique_ptr<Oracle> OracleFor(const Task& task, const Controller& controller,
                                  const RunOptions& options) {
  if (!options.oracle || !task.dynamics) return nullptr;
  const auto* agent = dynamic_cast<const Agent*>(&controller);
  return std::make_unique<Oracle>(
      task, options.planner.value_or(agent ? agent->planner_options() : PlannerOptions()),
      options.make_planner ? options.make_planner
      : agent              ? agent->planner_factory()
                           : MakePlanner);
}

}  // namespace

Episode RunEpisode(Environment& environment, Controller& controller,
                   const EpisodeOptions& options) {
  environment.Reset(options.seed, options.episode);
  controller.BeginEpisode({options.episode, options.seed, environment.cost()});
  while (!environment.done() && environment.time() < options.most_steps) {
    if (options.on_step) options.on_step();
    Vector control = controller.Act(environment.observation());
    RequireFinite("the controller's control", control, environment.controls().size());
    environment.controls().Project(control);
    environment.Step(control);
    controller.Observe(environment.last_step());
    controller.Refine();
  }
  controller.EndEpisode();
  return environment.record();
}

void AppendRegret(EpisodeResult result, RegretCurve& curve) {
  result.episode = static_cast<int>(curve.size()) + 1;
  result.regret = result.oracle_reward - result.total_reward;
  result.cumulative_regret = result.regret + (curve.empty() ? 0 : curve.back().cumulative_regret);
  curve.push_back(result);
}

void AppendResult(const Controller& controller, const Episode& episode, double seconds,
                  double oracle_reward, RegretCurve& curve) {
  EpisodeResult result{.steps = episode.steps(),
                       .total_reward = episode.Return(),
                       .oracle_reward = oracle_reward,
                       .seconds = seconds};
  if (const auto* agent = dynamic_cast<const Agent*>(&controller)) {
    result.information_gain = agent->model().posterior().InformationGain();
    result.effective_dimension = agent->model().posterior().EffectiveDimension();
    result.beta = agent->beta();
  }
  AppendRegret(result, curve);
}

RegretCurve RunEpisodes(const Task& task, Controller& controller, const RunOptions& options,
                        RegretCurve curve) {
  Require(options.episodes >= 1 && options.episodes <= kMaxEpisodes,
          "episodes is {}; it must be from 1 to {}", options.episodes, kMaxEpisodes);
  task.Validate();
  const std::unique_ptr<Environment> environment = MakeEnvironment(task);
  const std::unique_ptr<Oracle> oracle = OracleFor(task, controller, options);
  std::int64_t steps_left =
      options.total_steps > 0 ? options.total_steps : std::numeric_limits<std::int64_t>::max();
  for (const EpisodeResult& result : curve) steps_left -= result.steps;

  while (std::ssize(curve) < options.episodes && steps_left > 0) {
    const EpisodeOptions next{options.seed, static_cast<int>(curve.size()) + 1,
                              static_cast<int>(std::min<std::int64_t>(steps_left, kMaxSteps)),
                              options.on_step};
    const Stopwatch stopwatch;
    const Episode episode = RunEpisode(*environment, controller, next);
    const double seconds = stopwatch.Seconds();
    AppendResult(controller, episode, seconds,
                 oracle ? oracle->Run(next).Return() : EpisodeResult::kMissing, curve);
    steps_left -= episode.steps();
    if (options.on_episode) options.on_episode(curve.back(), episode);
  }
  return curve;
}

Episode ReplayEpisode(Environment& environment, Controller& controller, std::uint64_t seed,
                      int episode, ConstMatrixRef controls) {
  Replayer replayer(controller, controls);
  return RunEpisode(environment, replayer, {seed, episode, controls.rows});
}

PlannedEpisode RunPlanner(const Task& task, Planner& planner, const Dynamics* model,
                          std::uint64_t seed, int episode, const std::function<void()>& on_step,
                          const MpcOptions& options) {
  Simulation simulation(task);
  MpcController mpc(task, planner, model, options);
  mpc.SeeStateOf(simulation);
  Episode record =
      RunEpisode(simulation, mpc, {.seed = seed, .episode = episode, .on_step = on_step});
  return {std::move(record), mpc.seconds(), mpc.iterations()};
}

}  // namespace knr
