#pragma once

#include "knr/core/space.h"

namespace knr {

// The box that the inputs of a regression have filled. Data says nothing of a bend or a limit that
// lies outside it, however smooth the function looks inside, so doubt grows with the distance.
class Extent {
 public:
  explicit Extent(Space inputs) : inputs_(std::move(inputs)) {}

  void Add(ConstMatrixRef z, ConstMatrixRef targets);
  // Forgets the rows so far, and adds these.
  void Reset(ConstMatrixRef z, ConstMatrixRef targets);

  // The distance from the box, in halves of its widths. It is 0 if no row was added.
  double Outside(ConstVectorRef z) const;
  // The deviation that an output gains at that distance.
  double Doubt(double outside, int output) const;

 private:
  // Entry j, with an angle on the turn nearest to the box.
  double Unwrapped(ConstVectorRef z, int j) const;

  Space inputs_;
  Vector least_, most_, least_target_, most_target_;
};

}  // namespace knr
