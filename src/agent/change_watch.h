#pragma once

#include "knr/model/model.h"

namespace knr {

// Notices that a system has changed: step after step is a surprise, in places that the model knows
// well. Surprises in new places are only things to learn.
class ChangeWatch {
 public:
  // Call it when the model has just learned one step, with its posterior's residuals from before.
  // Once it is sure of a change, it returns how many of the last steps came after that; else 0.
  int Add(const Model& model, ConstVectorRef residuals);

  Vector Save() const { return {evidence_, 1.0 * steps_}; }
  void Restore(const Vector& saved);

 private:
  double evidence_ = 0;
  int steps_ = 0;  // since there was last no evidence
};

}  // namespace knr
