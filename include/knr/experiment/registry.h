#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "knr/agent/agent_options.h"
#include "knr/core/controller.h"
#include "knr/envs/task.h"

namespace knr {

class ImitationTask;
class PlantFamily;
struct ClosedLoop;

// Names for systems, controllers, explorers, planners, feature maps and priors. A new one holds the
// built-in ones. Whatever is added gets runs, sweeps and reports from knr::Main
// (examples/custom_main.cc) and knr::Sweep. Factories may be called from several threads at once.
//
// Each Add throws if the name is taken, and each look-up throws on an unknown name, with the
// nearest known one. `Options` is a struct with a List function (core/fields.h).
class Registry {
 public:
  // Something that has options of its own, and makes a product under them.
  template <typename Make>
  struct Maker {
    std::function<void(Fields&)> list;
    Make make;
  };
  using TaskMaker = Maker<std::function<Task(std::uint64_t seed)>>;
  using ControllerFactory = std::function<std::unique_ptr<Controller>(
      const Problem& problem, const AgentOptions& options, const PlannerFactory& make_planner)>;
  using ControllerMaker = Maker<ControllerFactory>;
  using FeatureFactory =
      std::function<FeaturePtr(const Problem&, const ModelOptions&, std::uint64_t seed)>;
  using PriorFactory =
      std::function<Prior(const Problem&, const ModelOptions&, std::uint64_t seed)>;

  template <typename Product>
  struct Entry {
    std::string description;
    std::function<Product()> create;
  };
  using TaskEntry = Entry<TaskMaker>;

  Registry();

  // For `knr run` and `knr plan`. A task's own options are `task.KEY`.
  void AddTask(const std::string& name, std::string description, const std::function<Task()>& make);
  template <typename Options>
  void AddTask(const std::string& name, std::string description,
               const std::function<Task(const Options&, std::uint64_t seed)>& make) {
    AddEntry(name, {std::move(description), WithOptions<Options, TaskMaker>("task", make)});
  }
  // Takes the place of any task of that name.
  void ReplaceTask(const std::string& name, TaskEntry entry) { tasks_[name] = std::move(entry); }
  // Tasks whose names are the prefix and then anything, which `make` is given.
  void AddTaskFamily(const std::string& prefix, std::function<Task(const std::string&)> make);
  // For `knr adapt`, `knr certify` and `knr imitate`.
  void AddPlants(const std::string& name, Entry<std::unique_ptr<PlantFamily>> entry);
  void AddClosedLoop(const std::string& name, Entry<ClosedLoop> entry);
  void AddImitationTask(const std::string& name, Entry<std::unique_ptr<ImitationTask>> entry);

  // Both kinds are chosen by `agent.name`, and their own options are `agent.KEY`. An explorer runs
  // inside an Agent.
  void AddExplorer(const std::string& name, const ExplorerFactory& make);
  template <typename Options>
  void AddExplorer(const std::string& name,
                   const std::function<ExplorerFactory(const Options&)>& make) {
    AddController<Options>(name, [make](const Options& own, const auto&... arguments) {
      return AgentWith(make(own))(arguments...);
    });
  }
  void AddController(const std::string& name, const ControllerFactory& make);
  template <typename Options>
  void AddController(
      const std::string& name,
      const std::function<std::unique_ptr<Controller>(
          const Options&, const Problem&, const AgentOptions&, const PlannerFactory&)>& make) {
    AddEntry(name, WithOptions<Options, ControllerMaker>("agent", make));
  }

  // Chosen by `planner.name`, `model.map` and `model.prior`.
  void AddPlanner(const std::string& name, PlannerFactory make);
  void AddFeatures(const std::string& name, FeatureFactory make);
  void AddPrior(const std::string& name, PriorFactory make);

  // Also takes the path of a task file, and a name of a family.
  TaskMaker MakeTask(const std::string& name) const;
  std::unique_ptr<PlantFamily> MakePlants(const std::string& name) const;
  ClosedLoop MakeClosedLoop(const std::string& name) const;
  std::unique_ptr<ImitationTask> MakeImitationTask(const std::string& name) const;
  ControllerMaker MakeController(const std::string& name) const;
  const TaskEntry& task(const std::string& name) const;
  const PlannerFactory& planner(const std::string& name) const;

  // The registered `prior`, or with no name the problem's. If options.map names registered
  // features, the result has those, and options.map becomes "default" so that a Model takes them.
  Prior Resolve(const Problem& problem, ModelOptions& options, std::uint64_t seed,
                const std::string& prior = "") const;

  const std::map<std::string, TaskEntry>& tasks() const { return tasks_; }
  // The descriptions of the other systems, by their command and their name.
  std::map<std::string, std::map<std::string, std::string>> OtherSystems() const;

 private:
  // Each maker gets options of its own, which `make` takes before its other arguments.
  template <typename Options, typename Made>
  static std::function<Made()> WithOptions(const char* section, const auto& make) {
    return [section, make] {
      const auto options = std::make_shared<Options>();
      return Made{
          [section, options](Fields& fields) { fields.AddSection(section, *options); },
          [options, make](const auto&... arguments) { return make(*options, arguments...); }};
    };
  }
  static ControllerFactory AgentWith(ExplorerFactory explorer);
  void AddEntry(const std::string& name, TaskEntry entry);
  void AddEntry(const std::string& name, std::function<ControllerMaker()> create);

  std::map<std::string, TaskEntry> tasks_;
  std::map<std::string, std::function<Task(const std::string&)>> families_;
  std::map<std::string, Entry<std::unique_ptr<PlantFamily>>> plants_;
  std::map<std::string, Entry<ClosedLoop>> closed_loops_;
  std::map<std::string, Entry<std::unique_ptr<ImitationTask>>> imitation_tasks_;
  std::map<std::string, std::function<ControllerMaker()>> controllers_;
  std::map<std::string, PlannerFactory> planners_;
  std::map<std::string, FeatureFactory> features_;
  std::map<std::string, PriorFactory> priors_;
};

inline bool IsTaskFile(const std::string& name) {
  return name.ends_with(".toml") || name.ends_with(".TOML");
}

// A registered task, or the one in a TOML file, and its options, `task.steps` among them.
class TaskChoice {
 public:
  TaskChoice(const Registry& registry, const std::string& name) : maker_(registry.MakeTask(name)) {}

  void List(Fields& fields);
  Task Make(std::uint64_t seed);

 private:
  Registry::TaskMaker maker_;
  int steps_ = 0;
  Vector process_noise_, sensor_noise_;
};

}  // namespace knr
