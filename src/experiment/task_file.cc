#include "task_file.h"

#include <algorithm>
#include <numeric>

#include "config.h"
#include "core/require.h"
#include "knr/agent/agent_options.h"
#include "knr/core/limits.h"
#include "knr/envs/mujoco.h"
#include "knr/envs/norm_cost.h"

namespace knr {
namespace {

struct FileOptions {
  std::string mjcf, keyframe;
  int steps = 0, substeps = 1, horizon = 0;
  double start_noise = 0;
  Camera camera = {.azimuth = 25, .elevation = 15};

  void List(Fields& fields) {
    fields.Add("mjcf", mjcf, "The model, relative to this file.");
    fields.Add("steps", steps, 1, kMaxSteps, "The length of an episode.");
    fields.Add("substeps", substeps, 1, 100'000, "MuJoCo's steps in one step.");
    fields.Add("horizon", horizon, 1, kMaxHorizon, "Steps to look ahead.");
    fields.Add("keyframe", keyframe, "Where episodes start.");
    fields.Add("start_noise", start_noise, 0, Fields::kNoLimit, "Uniform, on qpos and qvel.");
    fields.Add("azimuth", camera.azimuth, -360, 360, "Of the replay's camera.");
    fields.Add("elevation", camera.elevation, -90, 90, "Of the replay's camera.");
    fields.Add("follow", camera.follows, "Whether the camera follows the robot.");
  }
};

// One [cost.NAME] table.
struct TermOptions {
  std::string sensor, control;
  double weight = 1;
  Norm norm = Norm::kSquared;
  std::string target;  // a sensor or "keyframe", unless there are numbers
  Vector numbers;

  bool TargetsKeyframe() const { return !control.empty() && target == "keyframe"; }
  std::string TargetSensor() const { return TargetsKeyframe() ? "" : target; }

  void List(Fields& fields) {
    fields.Add("sensor", sensor, "A sensor of the model.");
    fields.Add("control", control, "Actuators, or \"all\".");
    fields.Add("weight", weight, -1e30, 1e30, "The norm's factor.");
    fields.Add("norm", norm, {"squared", "l2", "l1"}, "Of the difference from the target.");
    fields.Add("target", target, "Numbers, another sensor, or \"keyframe\".");
  }
};

// One [limit.NAME] table.
struct LimitOptions {
  std::string sensor;
  Vector lower, upper;  // one number, or one for each entry of the sensor
};

std::vector<int> SensorEntries(const MujocoDynamics& robot, const std::string& name) {
  const auto [first, count] = robot.Sensor(name);
  std::vector<int> entries(count);
  for (int i = 0; i < count; ++i) entries[i] = first + i;
  return entries;
}

std::vector<int> ControlEntries(const MujocoDynamics& robot, const std::string& names) {
  std::vector<int> entries;
  if (names == "all") {
    entries.resize(robot.controls());
    std::ranges::iota(entries, 0);
  } else {
    for (const std::string& name : SplitNames(names)) entries.append_range(robot.Actuator(name));
  }
  return entries;
}

// The robot's state, less its hidden part.
Space Observations(const MujocoDynamics& robot) {
  Space space = robot.state_space();
  const int size = robot.states() - robot.hidden();
  space.lower.resize(size);
  space.upper.resize(size);
  space.names.resize(size);
  return space;
}

// Plans start from the keyframe's ctrl, if it has one. That is what holds a servo in its pose.
Space Controls(const MujocoDynamics& robot, const std::string& keyframe) {
  Space space = robot.control_space();
  if (Vector held = robot.StartControl(keyframe); held != Vector(held.size())) {
    space.rest = std::move(held);
  }
  return space;
}

NormTerm MakeTerm(const std::string& name, const TermOptions& options, const MujocoDynamics& robot,
                  const std::string& keyframe) {
  NormTerm term{.weight = options.weight, .norm = options.norm, .target = options.numbers};
  if (!options.sensor.empty()) term.entries = SensorEntries(robot, options.sensor);
  Require(!options.TargetsKeyframe() || !keyframe.empty(),
          "{}.target is \"keyframe\", but [task] names no keyframe", name);
  const Vector held = robot.StartControl(keyframe);
  for (const int j : ControlEntries(robot, options.control)) {
    term.entries.push_back(robot.states() - robot.hidden() + j);
    if (options.TargetsKeyframe()) term.target.push_back(held[j]);
  }
  if (!options.TargetSensor().empty()) term.target_entries = SensorEntries(robot, options.target);
  const size_t size = term.entries.size(), given = term.target.size() + term.target_entries.size();
  Require(given == size || (given <= 1 && term.target_entries.empty()),
          "{}.target has {} entries, for {} values", name, given, size);
  term.target.resize(size, term.target.empty() ? 0 : term.target[0]);
  return term;
}

void SetLimit(const std::string& key, const std::vector<Value>& values, LimitOptions& limit) {
  const std::string last = key.substr(key.rfind('.') + 1);
  if (last == "sensor") {
    limit.sensor = ToString(ToSettings({{key, values}}).at(key));
    return;
  }
  if (last != "lower" && last != "upper") FailUnknown("key", last, {"sensor", "lower", "upper"});
  for (const Value& value : values) {
    const std::optional<double> number = ToNumber(value);
    if (!number) Fail("{} holds \"{}\", which is no number", key, ToString(value));
    (last == "lower" ? limit.lower : limit.upper).push_back(*number);
  }
}

Limits MakeLimits(const std::map<std::string, LimitOptions>& tables, const MujocoDynamics& robot) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (tables.empty()) return {};
  const int size = robot.states() - robot.hidden();
  Limits limits{Vector(size, -kInfinity), Vector(size, kInfinity)};
  for (const auto& [name, table] : tables) {
    const std::vector<int> entries = SensorEntries(robot, table.sensor);
    for (const Vector* side : {&table.lower, &table.upper}) {
      Require(side->size() <= 1 || side->size() == entries.size(),
              "a bound of [{}] has {} entries, for {} values", name, side->size(), entries.size());
    }
    for (size_t k = 0; k < entries.size(); ++k) {
      double &lower = limits.lower[entries[k]], &upper = limits.upper[entries[k]];
      if (!table.lower.empty()) lower = std::max(table.lower[k % table.lower.size()], lower);
      if (!table.upper.empty()) upper = std::min(table.upper[k % table.upper.size()], upper);
    }
  }
  return limits;
}

Task Read(const std::filesystem::path& path, const ConfigEntries& entries) {
  FileOptions file;
  AgentOptions agent;
  std::map<std::string, TermOptions> terms;
  std::map<std::string, LimitOptions> limits;
  ConfigEntries others;
  for (const auto& [key, values] : entries) {
    if (key.starts_with("task.")) {
      FieldsOf("task", file).Set(ToSettings({{key, values}}));
    } else if (const size_t dot = key.rfind('.'); key.starts_with("cost.")) {
      const std::string name = key.substr(0, dot);
      if (key.ends_with(".target") && std::all_of(values.begin(), values.end(), ToNumber)) {
        for (const Value& value : values)
          terms[name].numbers.push_back(ToNumber(value).value_or(0));
      } else {
        FieldsOf(name, terms[name]).Set(ToSettings({{key, values}}));
      }
    } else if (key.starts_with("limit.")) {
      SetLimit(key, values, limits[key.substr(0, dot)]);
    } else {
      others.emplace_back(key, values);
    }
  }
  const Settings options = ToSettings(others);
  FieldsOf("", agent).Set(options);
  Require(!file.mjcf.empty() && file.steps > 0, "[task] needs `mjcf` and `steps`");
  Require(!terms.empty(), "there is no [cost.NAME] table");

  std::vector<std::string> sensors;
  for (const auto& [name, term] : terms) {
    Require(term.sensor.empty() != term.control.empty(), "[{}] needs a `sensor` or a `control`",
            name);
    for (const std::string& one : {term.sensor, term.TargetSensor()}) {
      if (!one.empty() && std::count(sensors.begin(), sensors.end(), one) == 0)
        sensors.push_back(one);
    }
  }
  for (const auto& [name, limit] : limits) {
    Require(!limit.sensor.empty() && !(limit.lower.empty() && limit.upper.empty()),
            "[{}] needs a `sensor`, and `lower` or `upper`", name);
    if (!std::ranges::contains(sensors, limit.sensor)) sensors.push_back(limit.sensor);
  }
  const MujocoPtr robot = LoadMjcf(path.parent_path() / file.mjcf, {file.substeps, sensors});
  Require(robot->controls() > 0, "{} has no actuators", file.mjcf);
  robot->Start(nullptr, file.keyframe);
  std::vector<NormTerm> norms;
  norms.reserve(terms.size());
  for (const auto& [name, term] : terms)
    norms.push_back(MakeTerm(name, term, *robot, file.keyframe));
  const Space observations = Observations(*robot);
  return {.problem = {.observations = observations,
                      .controls = Controls(*robot, file.keyframe),
                      .cost = NormCost(observations.size(), robot->controls(), norms),
                      .steps = file.steps,
                      .horizon = file.horizon,
                      .limits = MakeLimits(limits, *robot)},
          .dynamics = robot,
          .start =
              [robot, file](Random& random) {
                return robot->Start(Jitter(file.start_noise, random), file.keyframe);
              },
          .scene = MujocoScene(robot, file.camera),
          .options = options};
}

}  // namespace

Task ReadTaskFile(const std::filesystem::path& path) {
  const ConfigEntries entries = ReadEntries(path);
  try {
    return Read(path, entries);
  } catch (const Error& error) {
    Fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace knr
