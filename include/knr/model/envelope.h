#pragma once

#include <array>
#include <vector>

#include "knr/core/matrix.h"

namespace knr {

// What the data says about any next state, whatever the weights. Learned rollouts are kept within
// it, so that a model that diverges offers the planner nothing.
struct Envelope {
  Vector least_change;  // bounds on Wφ; empty for none
  Vector most_change;
  std::vector<std::array<int, 2>> circles;  // pairs of states that are a cosine and a sine
};

// Finds the envelope of the transitions that it is shown.
class EnvelopeTracker {
 public:
  explicit EnvelopeTracker(int states);

  void Add(ConstVectorRef next, ConstVectorRef change);
  Envelope Get() const;
  // Of the range that the changes of state i have covered.
  double Width(int i) const { return most_[i] - least_[i]; }
  // The largest size of each state so far.
  const Vector& magnitudes() const { return magnitudes_; }

 private:
  int count_ = 0;
  Vector least_, most_, magnitudes_;
  std::vector<std::array<int, 2>> candidates_;
};

}  // namespace knr
