#pragma once

#include "knr/model/problem.h"

namespace knr {

// A problem's limits as one list of values c(x, u), each to be kept at or below 0: first the finite
// bounds, and then the outputs of the constraint.
class LimitList {
 public:
  explicit LimitList(const Problem& problem);

  int size() const { return bounds() + (constraint_ ? constraint_->size() : 0); }
  int bounds() const { return static_cast<int>(bounds_.size()); }
  int observations() const { return observations_; }
  int controls() const { return controls_; }

  // `x` and `u` may be longer than the problem's. With an empty `u`, these give the bounds alone.
  VectorRef Values(ConstVectorRef x, ConstVectorRef u, Scratch::Frame& frame,
                   Scratch& scratch) const;
  Batch Values(ConstBatch x, ConstBatch u, Scratch::Frame& frame, Scratch& scratch) const;
  // One row a limit, of its slopes by (x, u).
  MatrixRef Slopes(ConstVectorRef x, ConstVectorRef u, Scratch::Frame& frame,
                   Scratch& scratch) const;

  // How many steps of an episode break a limit. There is one state more than there are controls.
  int CountViolations(ConstMatrixRef states, ConstMatrixRef controls) const;

  // For messages, such as "the upper limit 0.5 of position".
  std::string Name(int limit) const;
  Batching batching() const { return constraint_ ? constraint_->batching() : Batching::kTiles; }

 private:
  struct Bound {
    int entry;
    double sign, value;  // c = sign·(x − value)
  };

  int observations_, controls_;
  std::vector<Bound> bounds_;
  FeaturePtr constraint_;
  std::vector<std::string> names_;
};

}  // namespace knr
