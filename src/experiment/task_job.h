#pragma once

#include <optional>

#include "commands.h"
#include "knr/model/model.h"

namespace knr {

// A job on a named task. It holds the options that `run` and `plan` share.
class TaskJob : public Job {
 protected:
  TaskJob(std::string command, const Registry& registry, const Settings& settings, int episodes);

  void List(Fields& fields) override;
  // Call it once the settings have been applied.
  void MakeTask(std::uint64_t seed) { task_ = choice_.Make(seed); }
  // The model of `model.file`, if that is set.
  std::optional<Model> LoadModel(const Prior& prior) const;

  const std::string& task_name() const { return name_; }
  const Task& task() const { return task_; }
  int episodes() const { return episodes_; }
  void set_episodes(int episodes) { episodes_ = episodes; }

 private:
  std::string name_;
  TaskChoice choice_;
  int episodes_;
  std::string model_file_;
  Task task_;
};

}  // namespace knr
