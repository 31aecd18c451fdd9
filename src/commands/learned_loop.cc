#include "learned_loop.h"

#include "core/require.h"
#include "experiment/config.h"
#include "experiment/result_folder.h"
#include "knr/core/limits.h"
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

AgentOptions AgentOptionsOf(const Settings& config) {
  AgentOptions options;
  Fields fields;
  options.ListAllButName(fields);
  fields.Set(KnownTo(fields, config));
  return options;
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
  AgentOptions options = AgentOptionsOf(config_);
  Require(std::filesystem::exists(folder / kModelFile), "the run in {} learned no model",
          folder.string());
  const std::string prior = config_.contains("model.prior") ? ToString(config_["model.prior"]) : "";
  const Record record = Record::Load(folder / kModelFile, "model");
  const Model model =
      Model::Load(record, registry.Resolve(task_.problem, options.model, options.seed, prior));
  RequireModelFits(model, task_.problem);
  Require(model.history().length() == 0,
          "the run in {} has model.history or model.delay, so its controller is no function of the "
          "observation",
          folder.string());
  options.model.repeat = model.repeat();  // which the run may have found by itself
  config_["model.repeat"] = std::int64_t{model.repeat()};
  model_ = model.MeanDynamics();
  const SavedCritic critic = SavedCritic::Of(record);
  mpc_ = {model.repeat(), critic.value, critic.policy};
  if (critic.policy) options.planner.horizon = 0;  // the run's was that of its long plans
  options_ = options.planner;
  options_.horizon = critic.Horizon(options, task_.problem.horizon);
  make_planner_ = registry.planner(options_.name);
}

ControlLaw LearnedLoop::MakeLaw(std::uint64_t seed) const {
  const std::shared_ptr<Planner> planner = make_planner_(task_.problem.controls, options_);
  planner->Reset(seed);
  return [this, planner,
          mpc = std::make_shared<MpcController>(endless_, *planner, model_.get(), mpc_)](
             ConstVectorRef observation, int time) {
    return mpc->ControlAt(observation, task_.problem.cost, time);
  };
}

Episode Play(const Task& task, const ControlLaw& law, std::uint64_t seed, int episode,
             const Progress& progress) {
  struct Follower final : Controller {
    explicit Follower(const ControlLaw& law) : law(law) {}
    Vector Act(ConstVectorRef observation) override {
      return {std::from_range, law(observation, time++)};
    }

    const ControlLaw& law;
    int time = 0;
  } follower(law);
  Simulation simulation(task);
  return RunEpisode(simulation, follower,
                    {.seed = seed, .episode = episode, .on_step = [&] { progress.CheckStop(); }});
}

}  // namespace knr
