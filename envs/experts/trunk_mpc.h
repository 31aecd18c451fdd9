#pragma once

#include <array>

#include "planners/box_qp.h"

namespace knr {

// Convex model predictive control of a quadruped's trunk as one rigid body (Di Carlo, Wensing,
// Katz, Bledt and Kim, 2018), for a trot. The two feet that stand are taken to stay where they are.
//
// A foot's force is a sum of the four edges of its friction pyramid, with weights that are not
// negative. That turns the friction constraints into a box.
class TrunkMpc {
 public:
  explicit TrunkMpc(double speed);

  // From an observation of Laikago, to its controls.
  void Forces(ConstVectorRef x, VectorRef forces);

 private:
  static constexpr int kHorizon = 10, kEdges = 8, kAxes = 6;  // roll, pitch, yaw, x, y, z

  double speed_;
  // For each axis, the cost's Hessian by its accelerations over the horizon.
  std::array<Matrix, kAxes> curvatures_;
  Matrix hessian_;
  Vector gradient_, lower_, upper_, weights_;
  BoxQp solver_;
};

}  // namespace knr
