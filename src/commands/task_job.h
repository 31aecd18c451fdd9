#pragma once

#include <optional>

#include "commands.h"
#include "knr/model/model.h"

namespace knr {

// The setting task.name. Throws, with the choices, if there is none.
std::string TaskName(const Settings& settings, std::string_view kind, std::string_view choices);

// What a run saves beside its model, if its agent had a critic.
struct SavedCritic {
  FeaturePtr value = nullptr, policy = nullptr;
  int horizon = 0;  // of the plans between them

  static SavedCritic Of(const Record& model);
  // The planner's horizon for a problem that suggests `steps`, unless the options set one.
  int Horizon(AgentOptions options, int steps) const;
};

// A job on a named task. It holds the options that `run` and `plan` share.
class TaskJob : public Job {
 protected:
  TaskJob(std::string command, const Registry& registry, const Settings& settings, int episodes);

  void List(Fields& fields) override;
  void AddSources(Settings& sources) override;
  // Applies the settings over the task's own options, and makes the task. `seed` is an option.
  void Resolve(const Settings& settings, const std::uint64_t& seed);

  // The task's prior, or that of `model.prior` and `model.map` (Registry::Resolve).
  Prior ResolvePrior(const Registry& registry, ModelOptions& options, std::uint64_t seed) const {
    return registry.Resolve(task_.problem, options, seed, prior_);
  }
  // The model of `model.file`, if that is set.
  std::optional<Model> LoadModel(const Prior& prior) const;
  SavedCritic LoadCritic() const;

  const std::string& task_name() const { return name_; }
  const Task& task() const { return task_; }
  int episodes() const { return episodes_; }
  void set_episodes(int episodes) { episodes_ = episodes; }

 private:
  std::string name_;
  TaskChoice choice_;
  int episodes_;
  std::string model_file_, prior_;
  Task task_;
};

}  // namespace knr
