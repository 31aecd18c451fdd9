#include "knr/envs/laikago.h"

#include <Eigen/Geometry>
#include <format>

#include "knr/envs/mujoco.h"

namespace knr {
namespace {

using Eigen::Matrix3d, Eigen::Vector3d;

constexpr double kLink = 0.25, kOutwards = 0.037, kToe = 0.02;
// After the observation come qpos and qvel, the count of steps, and the seed of the pushes.
constexpr int kPositions = 19, kRobot = 37, kClock = Laikago::kObservations + kRobot,
              kStates = kClock + 2;
constexpr int kStanceSteps = 9, kUpdates = 5;  // of the torques, in a step

// Legs are front left, front right, rear left and rear right.
double Side(int leg) { return leg % 2 == 0 ? 1 : -1; }
Vector3d Hip(int leg) { return {leg < 2 ? 0.219 : -0.219, 0.0875 * Side(leg), 0}; }
bool Stands(int leg, int step) { return (leg == 0 || leg == 3) == (step / kStanceSteps % 2 == 0); }

std::string Mjcf() {
  std::string legs, motors;
  for (int leg = 0; leg < 4; ++leg) {
    legs += std::format(R"(<body pos="{1} {2} 0"><joint name="{0}a" axis="1 0 0" range="{3}"/>
        <inertial pos="0 0 0" mass="1.096" diaginertia="0.0009 0.0009 0.0009"/>
        <body pos="0 {4} 0"><joint name="{0}b" range="-0.52 3.93"/><geom fromto="0 0 0 0 0 -0.25" size="0.025"/>
          <inertial pos="0 0 -0.032" mass="1.528" diaginertia="0.0099 0.0093 0.0018"/>
          <body pos="0 0 -0.25"><joint name="{0}c" range="-2.78 -0.61"/><geom fromto="0 0 0 0 0 -0.25" size="0.012"/>
            <inertial pos="0 0 -0.123" mass="0.241" diaginertia="0.0062 0.0062 0.00004"/>
            <geom type="sphere" pos="0 0 -0.25" size="{5}" contype="1"/>
          </body></body></body>)",
                        leg, Hip(leg).x(), Hip(leg).y(),
                        Side(leg) > 0 ? "-0.87 1.05" : "-1.05 0.87", kOutwards * Side(leg), kToe);
    motors +=
        std::format(R"(<motor joint="{0}a"/><motor joint="{0}b"/><motor joint="{0}c"/>)", leg);
  }
  return std::format(R"(<mujoco>
  <compiler angle="radian"/><option timestep="0.002"/>
  <default>
    <joint axis="0 1 0" damping="0.01" armature="0.01" limited="true"/>
    <geom type="capsule" contype="0" conaffinity="0"/><motor ctrllimited="true" ctrlrange="-40 40"/>
  </default>
  <worldbody>
    <geom type="plane" size="0 0 1" conaffinity="1"/>
    <body pos="0 0 0.4"><freejoint/><geom type="box" size="0.28 0.085 0.07"/>
      <inertial pos="0 0 0" mass="13.733" diaginertia="0.073 0.251 0.254"/>{}</body>
  </worldbody>
  <actuator>{}</actuator>
</mujoco>)",
                     legs, motors);
}

// From MuJoCo's state. Vectors are in the world's axes, and relative to the trunk.
struct Pose {
  explicit Pose(const double* state)
      : q(state),
        v(state + kPositions),
        rotation(Eigen::Quaterniond(q[3], q[4], q[5], q[6]).normalized()),
        velocity(v),
        spin(rotation * Vector3d(v + 3)) {}

  // Also its derivative by the leg's three angles.
  Vector3d Foot(int leg, Matrix3d& jacobian) const {
    const Vector3d angles(q + 7 + std::ptrdiff_t{3} * leg);
    const Matrix3d hip = rotation * Eigen::AngleAxisd(angles[0], Vector3d::UnitX());
    const auto link = [&](double angle) -> Vector3d {
      return hip * Vector3d(-std::sin(angle), 0, -std::cos(angle)) * kLink;
    };
    const Vector3d calf = link(angles[1] + angles[2]), whole = link(angles[1]) + calf;
    const Vector3d reach = whole + hip.col(1) * kOutwards * Side(leg);
    jacobian << hip.col(0).cross(reach), hip.col(1).cross(whole), hip.col(1).cross(calf);
    return rotation * Hip(leg) + reach;
  }

  const double *q, *v;
  Matrix3d rotation;
  Vector3d velocity, spin;
};

void Observe(VectorRef state) {
  const Pose pose(&state[Laikago::kObservations]);
  const Matrix3d& r = pose.rotation;
  const auto put = [&](int at, const Vector3d& values) {
    std::copy_n(values.data(), 3, &state[at]);
  };
  put(Laikago::kAngles,
      {std::atan2(r(2, 1), r(2, 2)), -std::asin(r(2, 0)), std::atan2(r(1, 0), r(0, 0))});
  state[Laikago::kHeight] = pose.q[2];
  put(Laikago::kSpin, pose.spin);
  put(Laikago::kVelocity, pose.velocity);
  for (int leg = 0; leg < 4; ++leg) {
    Matrix3d unused;
    state[Laikago::kContacts + leg] = Stands(leg, static_cast<int>(state[kClock])) ? 1 : 0;
    put(Laikago::kFeet + 3 * leg, pose.Foot(leg, unused));
  }
}

class Trot final : public Dynamics {
 public:
  Trot(MujocoPtr robot, double speed)
      : Dynamics(kStates, 12), robot_(std::move(robot)), wanted_(0, speed, 0) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const override {
    constexpr int kPushEvery = 50;
    constexpr double kPush = 0.25;  // m/s along each level axis, at most
    const int step = static_cast<int>(x[kClock]);
    Copy(x, next);
    const VectorRef robot = next.subspan(Laikago::kObservations, kRobot);
    Random random(static_cast<std::uint64_t>(x[kClock + 1]), "push", step / kPushEvery);
    if (step % kPushEvery == random.Index(kPushEvery)) {
      for (int i = 0; i < 2; ++i) robot[kPositions + i] += random.Uniform(-kPush, kPush);
    }
    for (int update = 0; update < kUpdates; ++update) {
      std::array<double, kRobot> before;
      Copy(robot, before);
      const Pose pose(before.data());
      const double phase = (step % kStanceSteps + (update + 1.0) / kUpdates) / kStanceSteps;
      Eigen::Matrix<double, 3, 4> torques;
      for (int leg = 0; leg < 4; ++leg) {
        Matrix3d jacobian;
        const Vector3d foot = pose.Foot(leg, jacobian);
        const Vector3d moving =
            jacobian * Vector3d(pose.v + 6 + std::ptrdiff_t{3} * leg) + pose.spin.cross(foot);
        torques.col(leg) =
            jacobian.transpose() * (Stands(leg, step)
                                        ? Vector3d(-Vector3d(u.data() + std::ptrdiff_t{3} * leg))
                                        : Swing(pose, leg, phase, foot, moving));
      }
      robot_->Step(before, {torques.data(), 12}, robot, scratch);
    }
    next[kClock] = step + 1;
    Observe(next);
  }

 private:
  // A spring to a point that moves in an arc, to where Raibert's rule puts the foot: half a stance
  // ahead, and further if the trunk is too fast.
  Vector3d Swing(const Pose& pose, int leg, double phase, const Vector3d& foot,
                 const Vector3d& moving) const {
    constexpr double kGain = 0.12, kStiffness = 1500, kDamping = 30, kLift = 0.06;
    constexpr double kStance = kStanceSteps * Laikago::kStep;
    const Vector3d level(pose.velocity.x(), pose.velocity.y(), 0);
    const Vector3d behind = -level * kStance / 2,
                   stride = level * kStance + kGain * (level - wanted_);
    Vector3d target = pose.rotation * (Hip(leg) + Vector3d(0, kOutwards * Side(leg), 0)) + behind +
                      phase * stride;
    Vector3d speed = stride / kStance;
    target.z() = kToe - pose.q[2] + kLift * Square(std::sin(kPi * phase));
    speed.z() = kLift * kPi / kStance * std::sin(2 * kPi * phase) - pose.velocity.z();
    return kStiffness * (target - foot) + kDamping * (speed - moving);
  }

  MujocoPtr robot_;
  Vector3d wanted_;
};

}  // namespace

Laikago::Laikago(double speed) {
  const MujocoPtr robot = ParseMjcf(Mjcf(), {.substeps = 2});
  dynamics = std::make_shared<Trot>(robot, speed);
  scene = MujocoScene(robot, {.azimuth = 60, .elevation = 15, .follows = true}, kObservations);
  start = [robot](Random& random) {
    Vector state(kStates);
    const auto stand = [&](VectorRef positions, VectorRef velocities) {
      const double bend = std::acos((kStandingHeight - kToe) / (2 * kLink));
      for (int leg = 0; leg < 4; ++leg)
        positions[8 + 3 * leg] = bend, positions[9 + 3 * leg] = -2 * bend;
      // The trunk is level, so this also turns it by up to 0.01 rad about each axis.
      for (const VectorRef values : {positions, velocities}) {
        for (double& value : values) value += random.Uniform(-0.005, 0.005);
      }
    };
    Copy(robot->Start(stand), VectorRef(state).subspan(kObservations));
    state[kClock + 1] = random.Index(1 << 24);
    Observe(state);
    return state;
  };
}

bool Laikago::HasFallen(ConstVectorRef state) {
  return state[kHeight] < 0.25 ||
         std::max(std::abs(state[kAngles]), std::abs(state[kAngles + 1])) > 0.6;
}

}  // namespace knr
