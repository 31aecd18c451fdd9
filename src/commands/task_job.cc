#include "task_job.h"

#include <filesystem>

#include "core/require.h"
#include "experiment/sources.h"
#include "knr/core/limits.h"

namespace knr {

std::string TaskName(const Settings& settings, std::string_view kind, std::string_view choices) {
  const auto name = settings.find("task.name");
  if (name == settings.end()) Fail("no {} is given; choose {}", kind, choices);
  return ToString(name->second);
}

TaskJob::TaskJob(std::string command, const Registry& registry, const Settings& settings,
                 int episodes)
    : Job(std::move(command)),
      name_(TaskName(settings, "task", "one of `knr tasks`")),
      choice_(registry, name_),
      episodes_(episodes) {}

void TaskJob::List(Fields& fields) {
  fields.Add("episodes", episodes_, 1, kMaxEpisodes, "How many episodes.");
  fields.Add("task.name", name_, "One of `knr tasks`, or a TOML file.");
  choice_.List(fields);
  fields.Add("model.file", model_file_, "A saved model to start from, or to plan on.");
  fields.Add("model.prior", prior_, "A registered prior, in place of the task's.");
}

void TaskJob::AddSources(Settings& sources) {
  Job::AddSources(sources);
  AddTaskSources(name_, task_, sources);
}

void TaskJob::Resolve(const Settings& settings, const std::uint64_t& seed) {
  Apply(settings);
  task_ = choice_.Make(seed);
  Apply(KnownTo(AllFields(), task_.options));
  Apply(settings);
  // So that config.toml repeats the run from any folder.
  if (IsTaskFile(name_)) name_ = std::filesystem::weakly_canonical(name_);
}

SavedCritic SavedCritic::Of(const Record& model) {
  const auto map = [&](const std::string& key) {
    return model.Has(key + ".name") ? LoadFeatures(model.GetChild(key)) : nullptr;
  };
  return {map("value"), map("policy"), model.Has("horizon") ? model.GetInt("horizon") : 0};
}

int SavedCritic::Horizon(AgentOptions options, int steps) const {
  options.value = value != nullptr;
  return policy && options.planner.horizon == 0 ? horizon : options.Horizon(steps);
}

SavedCritic TaskJob::LoadCritic() const {
  return model_file_.empty() ? SavedCritic() : SavedCritic::Of(Record::Load(model_file_, "model"));
}

std::optional<Model> TaskJob::LoadModel(const Prior& prior) const {
  if (model_file_.empty()) return std::nullopt;
  Model model = Model::Load(model_file_, prior);
  RequireModelFits(model, task_.problem);
  return model;
}

}  // namespace knr
