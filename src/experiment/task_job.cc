#include "task_job.h"

#include "knr/core/internal/require.h"
#include "knr/core/limits.h"

namespace knr {

TaskJob::TaskJob(std::string command, const Registry& registry, const Settings& settings,
                 int episodes)
    : Job(std::move(command)), registry_(registry), episodes_(episodes) {
  const auto name = settings.find("task.name");
  if (name == settings.end()) Fail("no task is given; `knr tasks` lists them");
  name_ = ToString(name->second);
  maker_ = registry.task(name_).create();
}

void TaskJob::List(Fields& fields) {
  fields.Add("episodes", episodes_, 1, kMaxEpisodes, "How many episodes.");
  fields.Add("task.name", name_, "One of `knr tasks`.");
  fields.Add("task.steps", steps_, 1, kMaxSteps,
             "The length of an episode; by default the task's.");
  maker_.list(fields);
  fields.Add("model.file", model_file_, "A saved model to start from, or to plan on.");
}

void TaskJob::MakeTask(std::uint64_t seed) {
  task_ = maker_.make(seed);
  if (steps_ == 0) steps_ = task_.problem.steps;
  task_.problem.steps = steps_;
  task_.Validate();
}

Prior TaskJob::PriorFor(const ModelOptions& options, std::uint64_t seed) const {
  const Registry::FeatureFactory& make = registry_.features(options.map);
  if (!make) return task_.problem.prior;
  const FeaturePtr features = make(task_.problem, options, DeriveSeed(seed, "features"));
  Require(features != nullptr, "the feature map \"{}\" is null", options.map);
  return {.features = features, .nominal = task_.problem.prior.nominal};
}

std::optional<Model> TaskJob::LoadModel(const Prior& prior) const {
  if (model_file_.empty()) return std::nullopt;
  Model model = Model::Load(model_file_, prior);
  RequireModelFits(model, task_.problem);
  return model;
}

}  // namespace knr
