#pragma once

#include "model/filter.h"
#include "transitions.h"

namespace knr {

// What a filter did on each of some steps. Each matrix has one row a step.
class FilterPass {
 public:
  FilterPass(const History& history, DynamicsPtr dynamics, NoiseLevels noise,
             const Transitions& data);

  ConstMatrixRef gains(int i) const { return Block(gains_, i); }
  const Matrix& innovations() const { return innovations_; }
  const Matrix& variances() const { return variances_; }

  // Goes back over the steps, so that each state is estimated from later observations too. Returns
  // noise levels under which the data is more likely. If there are `recordings`, which the steps
  // came from with this stride, their states are overwritten with the estimates.
  NoiseLevels Smooth(std::span<Recording> recordings = {}, int stride = 1);

 private:
  ConstMatrixRef Block(const Matrix& m, int i) const {
    return {m[i].data(), data_.x.cols(), filter_.size()};
  }
  void Write(int i, const Matrix& pull, Recording& recording, int stride);

  const Transitions& data_;
  NoiseLevels noise_;
  Filter filter_;
  Matrix gains_, innovations_, variances_, slopes_;
  Matrix next_, covariances_;  // of x, after the correction
};

// The process and sensor noise of greatest likelihood, from a guess. With `pinned`, the sensor
// noise stays as guessed.
NoiseLevels EstimateNoise(const History& history, const DynamicsPtr& dynamics,
                          const Transitions& data, NoiseLevels guess, bool pinned, int iterations);

}  // namespace knr
