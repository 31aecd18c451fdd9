#include "task_job.h"

#include "knr/core/internal/require.h"
#include "knr/core/limits.h"

namespace knr {
namespace {

std::string TaskName(const Settings& settings) {
  const auto name = settings.find("task.name");
  if (name == settings.end()) Fail("no task is given; `knr tasks` lists them");
  return ToString(name->second);
}

}  // namespace

TaskJob::TaskJob(std::string command, const Registry& registry, const Settings& settings,
                 int episodes)
    : Job(std::move(command)),
      name_(TaskName(settings)),
      choice_(registry, name_),
      episodes_(episodes) {}

void TaskJob::List(Fields& fields) {
  fields.Add("episodes", episodes_, 1, kMaxEpisodes, "How many episodes.");
  fields.Add("task.name", name_, "One of `knr tasks`.");
  choice_.List(fields);
  fields.Add("model.file", model_file_, "A saved model to start from, or to plan on.");
}

std::optional<Model> TaskJob::LoadModel(const Prior& prior) const {
  if (model_file_.empty()) return std::nullopt;
  Model model = Model::Load(model_file_, prior);
  RequireModelFits(model, task_.problem);
  return model;
}

}  // namespace knr
