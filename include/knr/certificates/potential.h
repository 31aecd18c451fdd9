#pragma once

#include "knr/features/network.h"

namespace knr {

// V(x, y) = ‖z(x) − z(y)‖² + ‖g(x) − g(y)‖², and V(x) = V(x, 0). Here x is measured from an
// equilibrium, and z is x in typical sizes. So V is 0 there and positive elsewhere by construction.
//
// The convex class has g = Lᵀ(ψ(x) − ψ(0)), so that V is linear in Q = LLᵀ. The network class has
// g = L(z)ᵀz, with L a tanh network.
class Potential {
 public:
  // A null `features` gives the network class. They take x. `points` are typical x, one a row.
  Potential(const Matrix& points, Vector scales, FeaturePtr features, std::uint64_t seed);

  int states() const { return static_cast<int>(scales_.size()); }
  const Vector& scales() const { return scales_; }  // z over x
  VectorRef parameters() { return network_.mutable_parameters(); }
  Batching batching() const { return features_ ? features_->batching() : Batching::kTiles; }

  // What the parameters act on, for each row x or (x, y) of `points`: a row of z and the network's
  // inputs for x, and then one for y. It lives in `frame`.
  MatrixRef Inputs(ConstMatrixRef points, Scratch::Frame& frame, Scratch& scratch) const;
  // Writes V for each of `values.size()` points. Given ∂loss/∂V, it adds ∂loss/∂parameters too.
  void Evaluate(ConstMatrixRef inputs, VectorRef values, Scratch& scratch,
                ConstVectorRef slopes = {}, VectorRef gradient = {}) const;
  void Values(ConstMatrixRef points, VectorRef values, Scratch& scratch) const;

  Record Save() const;
  static Potential Load(const Record& record, const FeaturePtr& custom);

 private:
  Vector scales_;
  FeaturePtr features_;
  Vector at_origin_, factors_;  // ψ(0), and what brings each ψ(x) − ψ(0) to the size of z
  Network network_;
};

}  // namespace knr
