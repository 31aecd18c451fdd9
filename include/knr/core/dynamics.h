#pragma once

#include <memory>
#include <span>
#include <vector>

#include "knr/core/batch.h"
#include "knr/core/matrix.h"
#include "knr/core/scratch.h"

namespace knr {

// A deterministic step x' = f(x, u): a simulator, or a learned model. It is const and shared
// between threads. Derive from it, or write one function and call MakeDynamics (adaptor.h).
//
// A state may be longer than the observation: the observation comes first, and what only the
// simulator knows follows. A Cost sees the leading states and controls that it asks for.
class Dynamics {
 public:
  Dynamics(int states, int controls);
  virtual ~Dynamics() = default;

  int states() const { return states_; }
  int controls() const { return controls_; }

  // `next` never overlaps `x`.
  virtual void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const = 0;
  // The same in single precision, for rollouts. By default it calls Step for each sample.
  virtual void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const;
  // The same in double precision, one row a sample. By default it calls Step for each.
  virtual void StepRows(ConstMatrixRef x, ConstMatrixRef u, MatrixRef next) const;
  // Writes ∂x'/∂(x, u), which is states × (states + controls). By default, central differences.
  virtual void Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                         Scratch& scratch) const;

  virtual Batching batching() const { return Batching::kTiles; }
  // False if the step is piecewise constant, so that its derivatives tell a planner nothing.
  virtual bool differentiable() const { return true; }
  // The states whose differences are taken modulo 2π.
  virtual std::span<const int> angles() const { return {}; }

  // Step, with checks of the sizes and scratch memory of its own.
  Vector operator()(const Vector& x, const Vector& u) const;

 private:
  int states_;
  int controls_;
};

using DynamicsPtr = std::shared_ptr<const Dynamics>;

// Writes a followed by b, in memory of `frame`.
inline VectorRef Join(ConstVectorRef a, ConstVectorRef b, Scratch::Frame& frame) {
  const VectorRef joined = frame.Take<double>(std::ssize(a) + std::ssize(b));
  for (size_t i = 0; i < joined.size(); ++i) joined[i] = i < a.size() ? a[i] : b[i - a.size()];
  return joined;
}

}  // namespace knr
