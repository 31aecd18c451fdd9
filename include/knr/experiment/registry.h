#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "knr/envs/task.h"
#include "knr/model/model_options.h"
#include "knr/planners/planner.h"

namespace knr {

// Names for tasks, feature maps and planners. A new one holds the built-in ones. Whatever is added
// gets runs, sweeps and reports from knr::Main (examples/custom_main.cc). Factories may be called
// from several threads at once.
class Registry {
 public:
  // A task's own options, as `task.KEY`, and the task that they make.
  struct TaskMaker {
    std::function<void(Fields&)> list;
    std::function<Task(std::uint64_t seed)> make;
  };
  struct TaskEntry {
    std::string description;
    std::function<TaskMaker()> create;
  };
  using FeatureFactory =
      std::function<FeaturePtr(const Problem&, const ModelOptions&, std::uint64_t seed)>;

  Registry();

  // Each throws if the name is taken.
  void AddTask(const std::string& name, std::string description, const std::function<Task()>& make);
  // For a task with options: a struct with a List function (core/fields.h).
  template <typename Options>
  void AddTask(const std::string& name, std::string description,
               const std::function<Task(const Options&, std::uint64_t seed)>& make) {
    AddEntry(name, {std::move(description), [make] {
                      const auto options = std::make_shared<Options>();
                      return TaskMaker{
                          [options](Fields& fields) { fields.AddSection("task", *options); },
                          [options, make](std::uint64_t seed) { return make(*options, seed); }};
                    }});
  }
  // Chosen by `model.map`.
  void AddFeatures(const std::string& name, FeatureFactory make);
  void AddPlanner(const std::string& name, PlannerFactory make);

  // Each throws on an unknown name, with the nearest known one.
  const TaskEntry& task(const std::string& name) const;
  const PlannerFactory& planner(const std::string& name) const;

  // The problem's prior, with the registered features that options.map names, if it names any. Then
  // options.map becomes "default", so that a Model takes them.
  Prior Resolve(const Problem& problem, ModelOptions& options, std::uint64_t seed) const;

  const std::map<std::string, TaskEntry>& tasks() const { return tasks_; }

 private:
  void AddEntry(const std::string& name, TaskEntry entry);

  std::map<std::string, TaskEntry> tasks_;
  std::map<std::string, FeatureFactory> features_;
  std::map<std::string, PlannerFactory> planners_;
};

inline bool IsTaskFile(const std::string& name) {
  return name.ends_with(".toml") || name.ends_with(".TOML");
}

// A registered task, or the one in a TOML file, and its options, `task.steps` among them.
class TaskChoice {
 public:
  TaskChoice(const Registry& registry, const std::string& name);

  void List(Fields& fields);
  Task Make(std::uint64_t seed);

 private:
  Registry::TaskMaker maker_;
  int steps_ = 0;
};

}  // namespace knr
