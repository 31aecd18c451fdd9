#pragma once

#include <array>
#include <vector>

#include "knr/core/space.h"
#include "knr/io/record.h"

namespace knr {

// What the data says about any next state, whatever the weights. Learned rollouts are kept within
// it, so that a model that diverges offers the planner nothing.
struct Envelope {
  Space states;
  Vector least_change = {};  // bounds on Wφ; empty for none
  Vector most_change = {};
  std::vector<std::array<int, 2>> circles = {};  // pairs of states that are a cosine and a sine
};

// Sums up the transitions that it is shown, in memory that does not grow.
class EnvelopeTracker {
 public:
  explicit EnvelopeTracker(Space declared);

  // `target` is x' − f₀.
  void Add(ConstVectorRef x, ConstVectorRef next, ConstVectorRef target);
  Envelope Get() const;
  // The same, with each state kept near the range that it has covered.
  Envelope Tight() const;
  // The declared space, less each bound that a state was seen to pass.
  const Space& reachable() const { return reachable_; }
  ConstVectorRef mean() const { return sums_[kMean]; }
  // Of the range that the targets of state i have covered.
  double Width(int i) const { return sums_(kMost, i) - sums_(kLeast, i); }
  // Two rows: the least and the most of each state.
  const Matrix& range() const { return range_; }
  // The least, over the states, of their deviation over that of their change in a step.
  double Timescale() const;

  Record Save() const;
  void Restore(const Record& record);

 private:
  enum Row { kLeast, kMost, kMean, kSquares, kSquaredChanges, kRows };

  Space reachable_;
  double count_ = 0;
  Matrix sums_;
  Matrix range_;  // the least and the most of each state
  std::vector<std::array<int, 2>> candidates_;
};

}  // namespace knr
