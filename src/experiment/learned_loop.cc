#include "learned_loop.h"

#include "knr/core/internal/require.h"
#include "knr/core/limits.h"
#include "knr/experiment/config.h"
#include "result_folder.h"
#include "task_job.h"

namespace knr {

Task TaskOf(const Registry& registry, const Settings& config) {
  TaskChoice choice(registry, TaskName(config, "task", "a folder of `knr run`"));
  std::uint64_t seed = 0;
  Fields fields;
  choice.List(fields);
  fields.Add("seed", seed, "");
  fields.Set(KnownTo(fields, config));
  return choice.Make(seed);
}

LearnedLoop::LearnedLoop(const Registry& registry, const std::filesystem::path& folder)
    : config_(ReadConfig(folder / kConfigFile)) {
  Require(config_["command"] == Value("run"),
          "{} holds the results of `{}`, and not those of `knr run`", folder.string(),
          ToString(config_["command"]));
  Require(std::filesystem::exists(folder / kSummaryFile), "the run in {} has not finished",
          folder.string());
  endless_ = task_ = TaskOf(registry, config_);
  endless_.problem.steps = kMaxSteps;
  endless_.open_loop = false;
  AgentOptions options;
  const Fields fields = FieldsOf("", options);
  fields.Set(KnownTo(fields, config_));
  Require(options.model.history == 0,
          "the run in {} has model.history, so its controller is no function of the observation",
          folder.string());
  const Record record = Record::Load(folder / kModelFile, "model");
  const Model model =
      Model::Load(record, registry.Resolve(task_.problem, options.model, options.seed));
  RequireModelFits(model, task_.problem);
  model_ = model.MeanDynamics();
  foresight_ = {model.repeat(), SavedValue(record)};
  options_ = options.planner;
  make_planner_ = registry.planner(options_.name);
}

Controller LearnedLoop::MakeController(std::uint64_t seed) const {
  const std::shared_ptr<Planner> planner = make_planner_(task_.problem.controls, options_);
  planner->Reset(seed);
  return [this, planner,
          pilot = std::make_shared<Pilot>(endless_, *planner, model_.get(), foresight_)](
             ConstVectorRef observation, int time) {
    return pilot->Act(observation, task_.problem.cost, time);
  };
}

Episode Play(const Task& task, const Controller& controller, std::uint64_t seed, int episode,
             const Progress& progress) {
  Simulation simulation(task, seed, episode);
  while (!simulation.done()) {
    progress.CheckStop();
    simulation.Step(controller(simulation.observation(), simulation.time()));
  }
  return simulation.record();
}

}  // namespace knr
