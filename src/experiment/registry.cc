#include "knr/experiment/registry.h"

#include "knr/core/internal/require.h"
#include "knr/core/limits.h"
#include "knr/envs/mujoco.h"
#include "knr/envs/tasks.h"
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

Registry::Registry() {
  AddTask("pendulum", "Swing a pendulum up with a weak motor", Pendulum);
  AddTask("cartpole", "Balance a pole by pushing its cart left or right", CartPole);
  AddTask("mountain-car", "Rock a weak car out of a valley", MountainCar);
  AddTask("acrobot", "Swing up two links, with a motor only between them", Acrobot);
  AddTask("cartpole-swingup", "Swing a pole up from hanging, and hold it there", CartPoleSwingUp);
  AddTask("maze", "Find the goal behind unknown walls, past a decoy", Maze);
  AddTask("unicycle", "Park a unicycle: a benchmark of trajectory optimisation", Unicycle);
  AddTask<RandomKnrOptions>("random-knr", "A random system that the model can represent exactly",
                            RandomKnr);
  if (HasMujoco()) {
    AddTask("inverted-pendulum", "Keep a pole upright, in MuJoCo", InvertedPendulum);
    AddTask("reacher", "Bring a two-link arm's tip to a target", Reacher);
    AddTask("hopper", "Hop forwards on one leg", Hopper);
    AddTask<ArmHandOptions>(
        "armhand", "Pick up a sphere, given six wrong simulators",
        [](const ArmHandOptions& options, std::uint64_t) { return ArmHand(options); });
  }
  for (const std::string& name : ModelOptions::Maps()) features_[name] = nullptr;
  for (const std::string& name : PlannerNames()) AddPlanner(name, MakePlanner);
}

void Registry::AddTask(const std::string& name, std::string description,
                       const std::function<Task()>& make) {
  AddEntry(name, {std::move(description), [make] {
                    return TaskMaker{[](Fields&) {}, [make](std::uint64_t) { return make(); }};
                  }});
}

void Registry::AddEntry(const std::string& name, TaskEntry entry) {
  Insert("task", name, std::move(entry), tasks_);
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
  return Find("task", name, tasks_);
}

Prior Registry::Resolve(const Problem& problem, ModelOptions& options, std::uint64_t seed) const {
  const FeatureFactory& make = Find("model.map", options.map, features_);
  if (!make) return problem.prior;
  const FeaturePtr features = make(problem, options, DeriveSeed(seed, "features"));
  Require(features != nullptr, "the feature map \"{}\" is null", options.map);
  options.map = "default";
  return {.features = features, .nominal = problem.prior.nominal};
}

const PlannerFactory& Registry::planner(const std::string& name) const {
  return Find("planner", name, planners_);
}

TaskChoice::TaskChoice(const Registry& registry, const std::string& name)
    : maker_(IsTaskFile(name)
                 ? Registry::TaskMaker{[](Fields&) {},
                                       [name](std::uint64_t) { return ReadTaskFile(name); }}
                 : registry.task(name).create()) {}

void TaskChoice::List(Fields& fields) {
  fields.Add("task.steps", steps_, 1, kMaxSteps,
             "The length of an episode; by default the task's.");
  maker_.list(fields);
}

Task TaskChoice::Make(std::uint64_t seed) {
  Task task = maker_.make(seed);
  if (steps_ == 0) steps_ = task.problem.steps;
  task.problem.steps = steps_;
  task.Validate();
  RequireRoom(std::format("an episode of {} steps", steps_),
              8.0 * steps_ * (task.dynamics->states() + task.dynamics->controls() + 1));
  return task;
}

}  // namespace knr
