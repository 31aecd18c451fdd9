#include "knr/core/dynamics.h"

#include "differences.h"
#include "knr/core/limits.h"
#include "require.h"

namespace knr {

Dynamics::Dynamics(int states, int controls) : states_(states), controls_(controls) {
  Require(states >= 1 && states <= kMaxDimensions, "states is {}; it must be from 1 to {}", states,
          kMaxDimensions);
  Require(controls >= 0 && controls <= kMaxDimensions, "controls is {}; it must be from 0 to {}",
          controls, kMaxDimensions);
}

void Dynamics::StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const VectorRef one_x = frame.Take<double>(states_);
  const VectorRef one_u = frame.Take<double>(controls_);
  const VectorRef one_next = frame.Take<double>(states_);
  for (int k = 0; k < x.samples; ++k) {
    ReadSample(x, k, one_x);
    ReadSample(u, k, one_u);
    Step(one_x, one_u, one_next, scratch);
    WriteSample(one_next, k, next);
  }
}

void Dynamics::StepRows(ConstMatrixRef x, ConstMatrixRef u, MatrixRef next) const {
  Scratch scratch;
  for (int i = 0; i < x.rows; ++i) Step(x[i], u[i], next[i], scratch);
}

void Dynamics::Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                         Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const VectorRef centre = frame.Take<double>(states_);
  if (!angles().empty()) Step(x, u, centre, scratch);
  const auto step = [&](ConstVectorRef z, VectorRef next) {
    Step(z.first(states_), z.subspan(states_), next, scratch);
    for (const int i : angles()) next[i] = WrapAngle(next[i] - centre[i]);
  };
  CentralDifferences(step, Join(x, u, frame), states_, kDifferenceStep, scratch,
                     [&](int i, int j, double slope) { jacobian(i, j) = slope; });
}

Vector Dynamics::operator()(const Vector& x, const Vector& u) const {
  RequireFinite("x", x, states_);
  RequireFinite("u", u, controls_);
  Scratch scratch;
  Vector next(states_);
  Step(x, u, next, scratch);
  return next;
}

}  // namespace knr
