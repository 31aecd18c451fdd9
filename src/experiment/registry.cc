#include "knr/experiment/registry.h"

#include "core/require.h"
#include "knr/agent/agent.h"
#include "knr/core/limits.h"
#include "knr/envs/closed_loops.h"
#include "knr/envs/imitation_task.h"
#include "knr/envs/plant.h"
#include "task_file.h"

namespace knr {
namespace {

template <typename T>
void Insert(std::string_view kind, const std::string& name, T entry,
            std::map<std::string, T>& map) {
  Require(!name.empty(), "a {} needs a name", kind);
  Require(map.emplace(name, std::move(entry)).second, "there is already a {} named \"{}\"", kind,
          name);
}

template <typename T>
const T& Find(std::string_view kind, const std::string& name, const std::map<std::string, T>& map) {
  if (const auto found = map.find(name); found != map.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(map.size());
  for (const auto& entry : map) known.push_back(entry.first);
  FailUnknown(kind, name, known);
}

}  // namespace

void Registry::AddTask(const std::string& name, std::string description,
                       const std::function<Task()>& make) {
  AddEntry(name, {std::move(description), [make] {
                    return TaskMaker{[](Fields&) {}, [make](std::uint64_t) { return make(); }};
                  }});
}

void Registry::AddEntry(const std::string& name, TaskEntry entry) {
  Insert("task", name, std::move(entry), tasks_);
}

void Registry::AddTaskFamily(const std::string& prefix,
                             std::function<Task(const std::string&)> make) {
  Insert("family of tasks", prefix, std::move(make), families_);
}

void Registry::AddPlants(const std::string& name, Entry<std::unique_ptr<PlantFamily>> entry) {
  Insert("system to adapt", name, std::move(entry), plants_);
}

void Registry::AddClosedLoop(const std::string& name, Entry<ClosedLoop> entry) {
  Insert("system to certify", name, std::move(entry), closed_loops_);
}

void Registry::AddImitationTask(const std::string& name,
                                Entry<std::unique_ptr<ImitationTask>> entry) {
  Insert("task to imitate", name, std::move(entry), imitation_tasks_);
}

Registry::ControllerFactory Registry::AgentWith(ExplorerFactory explorer) {
  Require(explorer != nullptr, "the factory of an explorer is empty");
  return [explorer = std::move(explorer)](const Problem& problem, AgentOptions options,
                                          const PlannerFactory& make_planner) {
    options.explorer = explorer;
    return std::make_unique<Agent>(problem, options, make_planner);
  };
}

void Registry::AddExplorer(const std::string& name, const ExplorerFactory& make) {
  AddController(name, AgentWith(make));
}

void Registry::AddController(const std::string& name, const ControllerFactory& make) {
  Require(make != nullptr, "the factory of the controller \"{}\" is empty", name);
  AddEntry(name, [make] { return ControllerMaker{[](Fields&) {}, make}; });
}

void Registry::AddEntry(const std::string& name, std::function<ControllerMaker()> create) {
  Insert("controller or explorer", name, std::move(create), controllers_);
}

void Registry::AddPrior(const std::string& name, PriorFactory make) {
  Require(make != nullptr, "the factory of the prior \"{}\" is empty", name);
  Insert("prior", name, std::move(make), priors_);
}

void Registry::AddFeatures(const std::string& name, FeatureFactory make) {
  Require(make != nullptr, "the factory of the feature map \"{}\" is empty", name);
  Insert("feature map", name, std::move(make), features_);
}

void Registry::AddPlanner(const std::string& name, PlannerFactory make) {
  Require(name.find(',') == name.npos, "the planner name \"{}\" has a comma", name);
  Insert("planner", name, std::move(make), planners_);
}

const Registry::TaskEntry& Registry::task(const std::string& name) const {
  const bool robot =
      name == "inverted-pendulum" || name == "reacher" || name == "hopper" || name == "armhand";
  Require(!robot || tasks_.contains(name),
          "the task {} needs MuJoCo, which this knr was built without", name);
  Require(!name.ends_with(".xml") || tasks_.contains(name),
          "{} is a model alone; name it in a TOML task file, beside a cost", name);
  Require(
      !name.starts_with("gym:") || tasks_.contains(name),
      "{} is a Gymnasium environment, which needs the command of the Python package: python -m knr",
      name);
  return Find("task", name, tasks_);
}

Registry::TaskMaker Registry::MakeTask(const std::string& name) const {
  if (tasks_.contains(name)) return task(name).create();
  for (const auto& [prefix, make] : families_) {
    if (!name.starts_with(prefix)) continue;
    return {[](Fields&) {},
            [make, rest = name.substr(prefix.size())](std::uint64_t) { return make(rest); }};
  }
  if (!IsTaskFile(name)) return task(name).create();
  return {[](Fields&) {}, [name](std::uint64_t) { return ReadTaskFile(name); }};
}

std::unique_ptr<PlantFamily> Registry::MakePlants(const std::string& name) const {
  return Find("system", name, plants_).create();
}

ClosedLoop Registry::MakeClosedLoop(const std::string& name) const {
  return Find("system", name, closed_loops_).create();
}

std::unique_ptr<ImitationTask> Registry::MakeImitationTask(const std::string& name) const {
  return Find("task", name, imitation_tasks_).create();
}

Registry::ControllerMaker Registry::MakeController(const std::string& name) const {
  return Find("agent.name", name, controllers_)();
}

std::map<std::string, std::map<std::string, std::string>> Registry::OtherSystems() const {
  std::map<std::string, std::map<std::string, std::string>> systems;
  const auto add = [&](const char* command, const auto& entries) {
    for (const auto& [name, entry] : entries) systems[command][name] = entry.description;
  };
  add("adapt", plants_);
  add("certify", closed_loops_);
  add("imitate", imitation_tasks_);
  return systems;
}

Prior Registry::Resolve(const Problem& problem, ModelOptions& options, std::uint64_t seed,
                        const std::string& prior) const {
  const FeatureFactory& make = Find("model.map", options.map, features_);
  Prior chosen = prior.empty() ? problem.prior
                               : Find("model.prior", prior, priors_)(problem, options,
                                                                     DeriveSeed(seed, "prior"));
  if (!make) return chosen;
  const FeaturePtr features = make(problem, options, DeriveSeed(seed, "features"));
  Require(features != nullptr, "the feature map \"{}\" is null", options.map);
  options.map = "default";
  // The problem's own prior is on its own features, but a named one may be meant for any.
  if (prior.empty()) chosen = {.nominal = chosen.nominal};
  chosen.features = features;
  return chosen;
}

const PlannerFactory& Registry::planner(const std::string& name) const {
  return Find("planner", name, planners_);
}

void TaskChoice::List(Fields& fields) {
  fields.Add("task.steps", steps_, 1, kMaxSteps,
             "The length of an episode; by default the task's.");
  fields.Add("task.process_noise", process_noise_, 0,
             "The deviation that each step adds to the state, in place of the task's own: one "
             "number, or one for each observation.",
             true);
  fields.Add("task.sensor_noise", sensor_noise_, 0,
             "The deviation that is added to what the agent sees, in the same form.", true);
  maker_.list(fields);
}

Task TaskChoice::Make(std::uint64_t seed) {
  Task task = maker_.make(seed);
  if (steps_ == 0) steps_ = task.problem.steps;
  task.problem.steps = steps_;
  for (const auto& [given, levels] :
       {std::pair{&process_noise_, &task.state_noise}, {&sensor_noise_, &task.sensor_noise}}) {
    if (!given->empty()) *levels = *given;
    if (given->size() == 1) levels->resize(task.problem.observations.size(), given->front());
  }
  task.Validate();
  const int states = task.dynamics ? task.dynamics->states() : task.problem.observations.size();
  RequireRoom(std::format("an episode of {} steps", steps_),
              8.0 * steps_ * (states + task.problem.controls.size() + 1));
  return task;
}

}  // namespace knr
