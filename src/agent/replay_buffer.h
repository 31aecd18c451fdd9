#pragma once

#include <span>
#include <vector>

#include "knr/core/cost.h"
#include "knr/core/random.h"
#include "knr/io/record.h"

namespace knr {

// Every step so far, between the states that plans start from, in single precision.
class ReplayBuffer {
 public:
  using Step = BasicTransition<std::span<const float>>;

  ReplayBuffer(int states, int controls) : states_(states), controls_(controls) {}

  void Add(const Transition& step);

  int size() const { return static_cast<int>(values_.size() / width()); }
  int states() const { return states_; }
  int controls() const { return controls_; }
  Step operator[](int row) const;
  // Whether the step after this one starts where this one ends.
  bool Continues(int row) const;
  const std::vector<int>& terminations() const { return terminations_; }

  // A random row. A few draws go to the best rewards, the terminations and the steps just before
  // those, so that what is rare is not drowned.
  int Draw(Random& random) const;

  // Rows of (x, u, x', time, reward, terminated).
  Matrix Save() const;
  void Restore(const Matrix& rows);

 private:
  size_t width() const { return 2 * states_ + controls_ + 3; }

  int states_, controls_;
  std::vector<float> values_;
  std::vector<int> best_, terminations_;  // rows; a termination is never among the best
};

inline void WriteSample(std::span<const float> values, int sample, Batch batch) {
  for (int i = 0; i < std::ssize(values); ++i) batch(i, sample) = values[i];
}

}  // namespace knr
