// Three of Gymnasium's MuJoCo systems, with the rewards of Wang et al., Benchmarking Model-Based
// Reinforcement Learning (2019). Every body has MuJoCo's default density.
#include "knr/core/adaptor.h"
#include "knr/envs/mujoco.h"
#include "knr/envs/tasks.h"

namespace knr {
namespace {

constexpr char kInvertedPendulum[] = R"(<mujoco>
  <option timestep="0.02" integrator="RK4"><flag contact="disable"/></option>
  <default><joint damping="1" limited="true"/><geom type="capsule"/></default>
  <worldbody>
    <geom fromto="-1 0 0 1 0 0" size="0.02"/>
    <body>
      <joint name="cart" type="slide" axis="1 0 0" range="-1 1"/>
      <geom fromto="-0.1 0 0 0.1 0 0" size="0.1"/>
      <body>
        <joint name="pole" axis="0 1 0" range="-90 90"/>
        <geom fromto="0 0 0 0.001 0 0.6" size="0.049"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor name="force" joint="cart" gear="100" ctrllimited="true" ctrlrange="-3 3"/></actuator>
</mujoco>)";

constexpr char kReacher[] = R"(<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="RK4"><flag contact="disable"/></option>
  <default>
    <geom size="0.01"/>
    <motor gear="200" ctrllimited="true" ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <body>
      <joint name="shoulder" armature="1" damping="1"/>
      <geom type="capsule" fromto="0 0 0 0.1 0 0"/>
      <body pos="0.1 0 0">
        <joint name="elbow" armature="1" damping="1" limited="true" range="-3 3"/>
        <geom type="capsule" fromto="0 0 0 0.1 0 0"/>
        <body pos="0.11 0 0"><geom/></body>
      </body>
    </body>
    <body>
      <joint type="slide" axis="1 0 0"/>
      <joint type="slide" axis="0 1 0"/>
      <geom size="0.009"/>
    </body>
  </worldbody>
  <actuator><motor name="shoulder" joint="shoulder"/><motor name="elbow" joint="elbow"/></actuator>
</mujoco>)";

// Each body's frame is at its joint.
constexpr char kHopper[] = R"(<mujoco>
  <option timestep="0.002" integrator="RK4"/>
  <default>
    <geom type="capsule" condim="1" friction="0.9" margin="0.001" solimp="0.8 0.8 0.01"/>
    <motor gear="200" ctrllimited="true" ctrlrange="-1 1"/>
    <default class="driven">
      <joint axis="0 -1 0" armature="1" damping="1" limited="true" range="-150 0"/>
    </default>
  </default>
  <worldbody>
    <geom type="plane" size="0 0 1" condim="3" friction="1"/>
    <body pos="0 0 1.25">
      <joint type="slide" axis="1 0 0"/>
      <joint type="slide" axis="0 0 1" ref="1.25"/>
      <joint axis="0 1 0"/>
      <geom size="0.05 0.2"/>
      <body pos="0 0 -0.2" childclass="driven">
        <joint name="hip"/>
        <geom pos="0 0 -0.225" size="0.05 0.225"/>
        <body pos="0 0 -0.45">
          <joint name="knee"/>
          <geom pos="0 0 -0.25" size="0.04 0.25"/>
          <body pos="0 0 -0.5">
            <joint name="ankle" range="-45 45"/>
            <geom fromto="0.26 0 0 -0.13 0 0" size="0.06" friction="2"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="hip" joint="hip"/><motor name="knee" joint="knee"/><motor name="ankle" joint="ankle"/>
  </actuator>
</mujoco>)";

Space Named(std::vector<std::string> names) {
  Space space = Space::Unbounded(static_cast<int>(names.size()));
  space.names = std::move(names);
  return space;
}

}  // namespace

Task InvertedPendulum() {
  const MujocoPtr robot = ParseMjcf(kInvertedPendulum, {.substeps = 2});
  return {.problem = {.observations = robot->state_space(),
                      .controls = robot->control_space(),
                      .cost = QuadraticCost({{0, 1, 0, 0}, {0}}),
                      .steps = 100,
                      .horizon = 20},
          .dynamics = robot,
          .start = [robot](Random& random) { return robot->Start(Jitter(0.01, random)); },
          .scene = MujocoScene(robot)};
}

Task Reacher() {
  const auto observe = [](const MujocoReading& now, VectorRef x) {
    constexpr int kFingertip = 3, kTarget = 4;
    for (int i = 0; i < 2; ++i) {
      x[i] = std::cos(now.positions[i]);
      x[2 + i] = std::sin(now.positions[i]);
      x[4 + i] = now.positions[2 + i];
      x[6 + i] = now.velocities[i];
      x[8 + i] = now.body_positions(kFingertip, i) - now.body_positions(kTarget, i);
    }
  };
  const MujocoPtr robot =
      ParseMjcf(kReacher, {.substeps = 2, .observations = 10, .observe = observe});
  const auto cost = [](const auto* x, const auto* u) {
    return sqrt(Square(x[8]) + Square(x[9]) + 1e-30) + Square(u[0]) + Square(u[1]);
  };
  const auto start = [robot](Random& random) {
    return robot->Start([&](VectorRef positions, VectorRef velocities) {
      for (int i = 0; i < 2; ++i) {
        positions[i] = random.Uniform(-0.1, 0.1);
        velocities[i] = random.Uniform(-0.005, 0.005);
      }
      const double radius = 0.2 * std::sqrt(random.Uniform()), angle = random.Uniform(-kPi, kPi);
      positions[2] = radius * std::cos(angle);
      positions[3] = radius * std::sin(angle);
    });
  };
  return {.problem = {.observations = Named(
                          {"cos shoulder", "cos elbow", "sin shoulder", "sin elbow", "target x",
                           "target y", "shoulder velocity", "elbow velocity", "miss x", "miss y"}),
                      .controls = robot->control_space(),
                      .cost = MakeCost<10, 2>(cost),
                      .steps = 50,
                      .horizon = 25},
          .dynamics = robot,
          .start = start,
          .scene = MujocoScene(robot, {.elevation = 90})};
}

Task Hopper() {
  const auto observe = [](const MujocoReading& now, VectorRef x) {
    Copy(now.positions.subspan(1), x);
    Copy(now.velocities, x.subspan(5));
  };
  const MujocoPtr robot =
      ParseMjcf(kHopper, {.substeps = 4, .observations = 11, .observe = observe});
  const auto cost = [](const auto* x, const auto* u) {
    return 3.0 * Square(x[0] - 1.3) + 0.1 * (Square(u[0]) + Square(u[1]) + Square(u[2])) - x[5] -
           1.0;
  };
  Space observations =
      Named({"height", "torso", "hip", "knee", "ankle", "forward velocity", "upward velocity",
             "torso velocity", "hip velocity", "knee velocity", "ankle velocity"});
  observations.angles = {1};
  return {.problem = {.observations = observations,
                      .controls = robot->control_space(),
                      .cost = MakeCost<11, 3>(cost),
                      .steps = 1000,
                      .horizon = 60},
          .dynamics = robot,
          .start = [robot](Random& random) { return robot->Start(Jitter(0.005, random)); },
          .scene = MujocoScene(robot, {.follows = true})};
}

}  // namespace knr
