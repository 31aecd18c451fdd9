#include "trunk_mpc.h"

#include "knr/envs/laikago.h"

namespace knr {
namespace {

constexpr double kStep = 0.025, kGravity = 9.81, kFriction = 0.45, kMostForce = 400;
constexpr double kInertia[] = {0.35, 0.95, 1.0};  // of the whole robot, standing
constexpr double kPlaceCost[] = {20, 20, 10, 0, 0, 50}, kSpeedCost[] = {0.1, 0.1, 0.2, 1, 1, 0.5};
constexpr double kForceCost = 2e-5;

// How an acceleration in step k moves an axis by the end of step t ≥ k.
double Displacement(int t, int k) { return kStep * kStep * (t - k + 0.5); }

}  // namespace

TrunkMpc::TrunkMpc(double speed)
    : speed_(speed),
      hessian_(kHorizon * kEdges, kHorizon * kEdges),
      gradient_(hessian_.rows()),
      lower_(gradient_),
      upper_(hessian_.rows(), kMostForce / 4),
      weights_(gradient_),
      solver_(hessian_.rows()) {
  for (int a = 0; a < kAxes; ++a) {
    curvatures_[a] = Matrix(kHorizon, kHorizon);
    for (int k = 0; k < kHorizon; ++k) {
      for (int l = 0; l < kHorizon; ++l) {
        for (int t = std::max(k, l); t < kHorizon; ++t) {
          curvatures_[a](k, l) += kPlaceCost[a] * Displacement(t, k) * Displacement(t, l) +
                                  kSpeedCost[a] * kStep * kStep;
        }
      }
    }
  }
}

void TrunkMpc::Forces(ConstVectorRef x, VectorRef forces) {
  // Each edge's foot and direction, and the accelerations that a unit of it gives.
  int legs[kEdges] = {};
  double edges[kEdges][3], pushes[kAxes][kEdges];
  for (int leg = 0, e = 0; leg < 4 && e < kEdges; ++leg) {
    if (x[Laikago::kContacts + leg] > 0.5) std::fill_n(legs + e, 4, leg), e += 4;
  }
  for (int e = 0; e < kEdges; ++e) {
    const double* r = &x[Laikago::kFeet + 3 * legs[e]];
    double* d = edges[e];
    d[0] = e % 2 == 0 ? kFriction : -kFriction, d[1] = e % 4 < 2 ? kFriction : -kFriction, d[2] = 1;
    for (int a = 0; a < 3; ++a) {
      pushes[a][e] =
          (r[(a + 1) % 3] * d[(a + 2) % 3] - r[(a + 2) % 3] * d[(a + 1) % 3]) / kInertia[a];
      pushes[3 + a][e] = d[a] / Laikago::kMass;
    }
  }

  Fill(hessian_, 0);
  Fill(gradient_, 0);
  for (int a = 0; a < kAxes; ++a) {
    const double place = a < 3    ? x[Laikago::kAngles + a]
                         : a == 5 ? x[Laikago::kHeight] - Laikago::kStandingHeight
                                  : 0;
    const double speed = x[Laikago::kSpin + a] - (a == 4 ? speed_ : 0),
                 falling = a == 5 ? -kGravity : 0;
    for (int k = 0; k < kHorizon; ++k) {
      double slope = 0;  // of the cost by this step's acceleration, with no forces
      for (int t = k; t < kHorizon; ++t) {
        const double time = kStep * (t + 1);
        slope +=
            kPlaceCost[a] * Displacement(t, k) * (place + time * (speed + falling * time / 2)) +
            kSpeedCost[a] * kStep * (speed + falling * time);
      }
      for (int e = 0; e < kEdges; ++e) {
        gradient_[k * kEdges + e] += slope * pushes[a][e];
        double* row = hessian_[k * kEdges + e].data();
        for (int l = 0; l < kHorizon; ++l, row += kEdges) {
          const double factor = curvatures_[a](k, l) * pushes[a][e];
          for (int f = 0; f < kEdges; ++f) row[f] += factor * pushes[a][f];
        }
      }
    }
  }
  // Effort is measured from carrying the weight evenly, which is also the first guess.
  constexpr double kEven = Laikago::kMass * kGravity / kEdges;
  for (int i = 0; i < hessian_.rows(); ++i) {
    hessian_(i, i) += kForceCost;
    gradient_[i] -= kForceCost * kEven;
    weights_[i] = kEven;
  }
  solver_.Solve(hessian_, gradient_, lower_, upper_, weights_);
  Fill(forces, 0);
  for (int e = 0; e < kEdges; ++e) {
    for (int a = 0; a < 3; ++a) forces[3 * legs[e] + a] += weights_[e] * edges[e][a];
  }
}

}  // namespace knr
