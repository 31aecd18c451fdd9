#pragma once

#include "knr/envs/task.h"

namespace knr {

// Unitree's quadruped, trotting to its left under random pushes. The controls are the ground's
// forces on the four feet, in the world's axes. The gait, the swing legs and the joint torques are
// part of the dynamics.
struct Laikago {
  // The observation: roll, pitch and yaw; height; the angular and the linear velocity, in the
  // world's axes; which feet stand; and each foot's place relative to the trunk.
  static constexpr int kAngles = 0, kHeight = 3, kSpin = 4, kVelocity = 7, kContacts = 10,
                       kFeet = 14, kObservations = 26;
  static constexpr double kMass = 25.2, kStandingHeight = 0.4, kStep = 0.02;

  // Throws unless HasMujoco().
  explicit Laikago(double speed);

  static bool HasFallen(ConstVectorRef state);
  // How far it has gone to its left.
  static double Progress(ConstVectorRef state) { return state[kObservations + 1]; }

  DynamicsPtr dynamics;
  std::function<Vector(Random& random)> start;
  Scene scene;
};

}  // namespace knr
