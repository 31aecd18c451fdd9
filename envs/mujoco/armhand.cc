// An arm of 7 joints with a hand of 20 picks a sphere off a table. The learner has six simulators,
// none of which is right.
#include <format>

#include "core/require.h"
#include "knr/core/adaptor.h"
#include "knr/envs/mujoco.h"
#include "knr/envs/tasks.h"
#include "knr/features/maps.h"
#include "knr/features/simulators.h"

namespace knr {
namespace {

constexpr double kRadius = 0.04;
// The state is 27 joints, the sphere's pose, their 33 velocities, and where the palm is.
constexpr int kSphere = 27, kPositions = 34, kPalm = 67, kStates = 70, kControls = 12;

// The defaults are the truth.
struct Build {
  double sphere_mass = 0.1;
  double friction = 1;
  double arm_gain = 1, finger_gain = 1;
  double reach = 0, drop = 0;  // added to the forearm's length, and to the palm marker's distance
  bool thumb_works = true;
};

const std::array<Build, 6> kWrong = {{{.sphere_mass = 10, .reach = 0.01},
                                      {.friction = 0.02, .reach = -0.01},
                                      {.finger_gain = 0.02},
                                      {.reach = 0.12},
                                      {.sphere_mass = 0.12, .drop = 0.2},
                                      {.reach = -0.06, .thumb_works = false}}};

// A knuckle that spreads against a spring, and three joints that one tendon curls towards the
// middle of the palm.
std::string Finger(int index, double degrees) {
  return std::format(
      R"(<body euler="0 0 {1}"><body pos="0.05 0 0" euler="0 -35 0" childclass="finger">
      <joint axis="1 0 0" stiffness="1"/><joint name="f{0}a"/><geom fromto="0 0 0 0 0 -0.045"/>
      <body pos="0 0 -0.045"><joint name="f{0}b"/><geom fromto="0 0 0 0 0 -0.035"/>
        <body pos="0 0 -0.035"><joint name="f{0}c"/><geom fromto="0 0 0 0 0 -0.025"/></body>
      </body></body></body>)",
      index, degrees);
}

std::string Mjcf(const Build& build) {
  constexpr double kAround[] = {180, -66, -22, 22, 66};  // the thumb opposes the rest
  constexpr const char* kFingers[] = {"thumb", "index", "middle", "ring", "little"};
  constexpr const char* kJoints[] = {"shoulder yaw", "shoulder pitch", "shoulder roll", "elbow",
                                     "forearm roll", "wrist pitch",    "wrist yaw"};
  std::string fingers, tendons, actuators;
  for (int i = 0; i < 7; ++i) {
    actuators += std::format(R"(<position name="{0}" joint="{0}" kp="{1}" ctrlrange="-{2} {2}"/>)",
                             kJoints[i], build.arm_gain * (i < 4 ? 300 : 30), 0.4);
  }
  for (int i = 0; i < 5; ++i) {
    fingers += Finger(i, kAround[i]);
    tendons += std::format(R"(<fixed name="f{0}"><joint joint="f{0}a" coef="0.5"/>
        <joint joint="f{0}b" coef="0.3"/><joint joint="f{0}c" coef="0.2"/></fixed>)",
                           i);
    const double gain = i > 0 ? 1 : build.thumb_works ? 3 : 0;
    actuators += std::format(R"(<position name="{}" tendon="f{}" kp="{}" ctrlrange="0 1.5"/>)",
                             kFingers[i], i, gain * build.finger_gain * 0.5);
  }
  return std::format(R"(<mujoco>
  <option timestep="0.02" gravity="0 0 -9.81" iterations="10" tolerance="1e-4" jacobian="sparse"/>
  <size nconmax="60" njmax="300"/>
  <default>
    <geom type="capsule" contype="0" conaffinity="0" friction="{0}" solref="0.04 1" solimp="0.95 0.99 0.001" density="100"/>
    <joint armature="0.5" damping="60"/>
    <position ctrllimited="true"/>
    <default class="wrist"><joint armature="0.05" damping="6"/></default>
    <default class="finger">
      <joint axis="0 1 0" armature="0.001" damping="0.02" stiffness="0.1"/>
      <geom size="0.009" contype="1" density="500"/>
    </default>
  </default>
  <worldbody>
    <geom type="plane" size="0 0 1" conaffinity="3"/>
    <geom type="box" pos="0.35 0 -0.02" size="0.45 0.25 0.02"/>
    <geom fromto="0 0 0.03 0 0 0.35" size="0.03"/>
    <body pos="0 0 0.35">
      <joint name="shoulder yaw"/><joint name="shoulder pitch" axis="0 1 0"/>
      <joint name="shoulder roll" axis="1 0 0"/>
      <geom fromto="0 0 0 0.25 0 0.1" size="0.03"/>
      <body pos="0.25 0 0.1">
        <joint name="elbow" axis="0 1 0"/><joint name="forearm roll" class="wrist" axis="2 0 -1"/>
        <geom fromto="0 0 0 {1} 0 -0.15" size="0.025"/>
        <body pos="{1} 0 -0.15" childclass="wrist">
          <joint name="wrist pitch" axis="0 1 0"/><joint name="wrist yaw"/>
          <geom fromto="0 0 0 0 0 -0.08" size="0.02"/>
          <body pos="0 0 -0.08">
            <geom type="box" size="0.045 0.045 0.01" contype="1"/>
            <site name="palm" pos="0 0 -{2}"/>
            {3}
          </body>
        </body>
      </body>
    </body>
    <body pos="0.5 0 {4}">
      <freejoint name="sphere"/>
      <geom type="sphere" size="{4}" mass="{5}" contype="2" conaffinity="1"/>
    </body>
  </worldbody>
  <tendon>{6}</tendon>
  <actuator>{7}</actuator>
  <sensor><framepos name="palm" objtype="site" objname="palm"/></sensor>
</mujoco>)",
                     build.friction, 0.25 + build.reach, 0.05 + build.drop, fingers, kRadius,
                     build.sphere_mass, tendons, actuators);
}

MujocoPtr Make(const Build& build) {
  return ParseMjcf(Mjcf(build), {.substeps = 5, .sensors = {"palm"}});
}

// Each state's change is a weighted sum of the changes that the simulators predict for it.
Prior MixturePrior(const std::vector<DynamicsPtr>& simulators) {
  Vector scales(kStates), factors;
  for (int i = 0; i < kStates; ++i) {
    scales[i] = i < kPositions || i >= kPalm ? 1 : 10;  // velocities, over a step of 0.1 s
    factors.insert(factors.end(), simulators.size(), 1 / scales[i]);
  }
  return {.features = Scale(SimulatorFeatures(simulators), factors),
          .noise = 0.005,
          .weight_deviation = 0.3,
          .scales = scales,
          .blocks = true};
}

}  // namespace

void ArmHandOptions::List(Fields& fields) {
  fields.Add("planning_model", planning_model, 0, static_cast<int>(kWrong.size()),
             "The wrong simulator that `knr plan` plans on; 0 is the true one.");
}

Task ArmHand(const ArmHandOptions& options) {
  const int chosen = Validated("task", options).planning_model;
  const MujocoPtr robot = Make({});
  std::vector<DynamicsPtr> simulators(kWrong.size());
  std::transform(kWrong.begin(), kWrong.end(), simulators.begin(), Make);
  const auto cost = [](const auto*, const auto*, const auto* x) {
    const auto distance =
        sqrt(Square(x[kPalm] - x[kSphere]) + Square(x[kPalm + 1] - x[kSphere + 1]) +
             Square(x[kPalm + 2] - x[kSphere + 2]) + 1e-6);
    return 10.0 * distance + 10.0 * Abs(x[kSphere + 2] - kRadius - 0.2);
  };
  const auto start = [robot](Random& random) {
    return robot->Start([&](VectorRef positions, VectorRef) {
      for (int i = 0; i < 2; ++i) positions[kSphere + i] += random.Uniform(-0.03, 0.03);
    });
  };
  const auto success = [](const Episode& episode) {
    for (int t = std::max(0, episode.steps() - 5); t <= episode.steps(); ++t) {
      if (episode.true_states()(t, kSphere + 2) < kRadius + 0.1) return false;
    }
    return true;
  };
  return {.problem = {.observations = robot->state_space(),
                      .controls = robot->control_space(),
                      .cost = MakeCost(kStates, kControls, cost),
                      .steps = 25,
                      .horizon = 4,
                      .prior = MixturePrior(simulators)},
          .dynamics = robot,
          .start = start,
          .success = success,
          .scene = MujocoScene(robot, {.azimuth = 20, .elevation = 12}),
          .planning_model = chosen > 0 ? simulators[chosen - 1] : nullptr};
}

}  // namespace knr
