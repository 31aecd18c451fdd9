// A quadruped of 6 kg. Each leg is a closed five-bar linkage, driven by two motors on one axis.
#include <format>

#include "knr/envs/closed_loops.h"
#include "knr/envs/mujoco.h"

namespace knr {
namespace {

// The upper links are level, one forwards and one backwards, and the lower ones meet at the toe.
// The motors' PD controller is a position actuator and the joint's damping.
std::string Mjcf() {
  std::string legs, toes, motors;
  for (int i = 0; i < 8; ++i) {
    const double side = i % 2 == 0 ? 0.1 : -0.1;
    legs += std::format(R"(<body pos="{1} {2} 0"><joint name="m{0}" damping="0.4" armature="0.003"/>
        <geom fromto="0 0 0 {3} 0 0" mass="0.05"/>
        <body name="lower{0}" pos="{3} 0 0"><joint/><geom fromto="0 0 0 {4} 0 -0.1732" mass="0.08"/>
          <geom type="sphere" pos="{4} 0 -0.1732" size="0.012" mass="0.01" contype="{5}"/>
        </body></body>)",
                        i, i < 4 ? 0.22 : -0.22, i % 4 < 2 ? 0.14 : -0.14, side, -side, i % 2);
    motors += std::format(R"(<position joint="m{}" kp="8"/>)", i);
    if (i % 2 == 0) continue;
    toes += std::format(
        R"(<connect body1="lower{}" body2="lower{}" anchor="0.1 0 -0.1732" solref="0.004 1"/>)", i,
        i - 1);
  }
  return std::format(R"(<mujoco>
  <option timestep="0.002"/>
  <default>
    <joint axis="0 1 0" damping="0.005" armature="0.0005"/>
    <geom type="capsule" size="0.008" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <geom type="plane" size="0 0 1" conaffinity="1"/>
    <body pos="0 0 0.186"><freejoint/><geom type="box" size="0.24 0.1 0.04" mass="4.9" contype="1"/>{}</body>
  </worldbody>
  <equality>{}</equality>
  <actuator>{}</actuator>
</mujoco>)",
                     legs, toes, motors);
}

}  // namespace

ClosedLoop Minitaur() {
  const MujocoPtr robot = ParseMjcf(Mjcf(), {.substeps = 25});
  const Vector hold(robot->controls());
  Vector standing = robot->Start();
  for (int t = 0; t < 100; ++t) standing = (*robot)(standing, hold);
  ClosedLoop loop{{}, robot->seconds(), true, nullptr, 6000};
  for (int i = 0; i < 16; ++i)
    loop.states.push_back(std::format("motor {}{}", i % 8, i < 8 ? "" : " velocity"));
  // The kick changes the trunk's velocity at once, and the first sample is one step later.
  loop.draw = [robot, standing, hold](Random& random) {
    const int trunk = robot->positions();
    Vector x = standing;
    for (int i = 0; i < 6; ++i) x[trunk + i] += random.Uniform(-1, 1) * (i < 3 ? 0.3 : 1);
    Matrix errors(40, 16);
    for (int t = 0; t < errors.rows(); ++t) {
      x = (*robot)(x, hold);
      for (int i = 0; i < 8; ++i) {
        errors(t, i) = x[7 + 2 * i] - standing[7 + 2 * i];
        errors(t, 8 + i) = x[trunk + 6 + 2 * i];
      }
    }
    return errors;
  };
  return loop;
}

}  // namespace knr
