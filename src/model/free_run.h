#pragma once

#include <functional>

#include "filter.h"

namespace knr {

// The control of the model's step from `row`: the mean of those logged for the rows that it spans.
// Past an end of the log, the nearest row stands in.
void MeanControl(ConstMatrixRef controls, int row, int stride, VectorRef mean);

// Runs dynamics over the rows of a log, in which they take `stride` rows a step.
struct FreeRun {
  const History& history;
  int shift, stride;

  // Brings the filter to the last row of `known`, whose entries must be there. `controls` starts at
  // the same row.
  void Start(ConstMatrixRef known, ConstMatrixRef controls, Filter& filter) const;
  // The states in the rows of `controls` that follow the known ones, with no observation taken in.
  // `after_step` is called after each step of the model.
  Matrix States(ConstMatrixRef known, ConstMatrixRef controls, Filter& filter,
                const std::function<void()>& after_step = nullptr) const;
};

}  // namespace knr
