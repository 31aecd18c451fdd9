#pragma once

#include "knr/core/cost.h"

namespace knr {

// Gives a cost the derivatives of another that it wraps. The two share their leading states and
// controls, but either may have more of them. It refers to both.
class InnerCost {
 public:
  InnerCost(const Cost& outer, const Cost& inner) : outer_(outer), inner_(inner) {}

  // `inputs` is the inner cost's z. The caller fills the entries that the outer z does not have.
  void Gradient(ConstVectorRef z, VectorRef inputs, int time, VectorRef gradient,
                Scratch& scratch) const {
    Scratch::Frame frame(scratch);
    const VectorRef inner = frame.Take<double>(inner_.inputs());
    EachShared([&](int i, int k) { inputs[k] = z[i]; });
    inner_.RunningGradient(inputs, time, inner, scratch);
    Fill(gradient, 0);
    EachShared([&](int i, int k) { gradient[i] = inner[k]; });
  }

  void Hessian(ConstVectorRef z, VectorRef inputs, int time, MatrixRef hessian,
               Scratch& scratch) const {
    Scratch::Frame frame(scratch);
    const MatrixRef inner = frame.TakeMatrix(inner_.inputs(), inner_.inputs());
    EachShared([&](int i, int k) { inputs[k] = z[i]; });
    inner_.RunningHessian(inputs, time, inner, scratch);
    Fill(hessian, 0);
    EachShared(
        [&](int i, int k) { EachShared([&](int j, int l) { hessian(i, j) = inner(k, l); }); });
  }

 private:
  // Calls visit(place in the outer z, place in the inner z).
  void EachShared(const auto& visit) const {
    const int n = std::min(outer_.states(), inner_.states());
    const int m = std::min(outer_.controls(), inner_.controls());
    for (int i = 0; i < n; ++i) visit(i, i);
    for (int j = 0; j < m; ++j) visit(outer_.states() + j, inner_.states() + j);
    for (int i = 0; inner_.uses().next && i < n; ++i)
      visit(outer_.states() + outer_.controls() + i, inner_.states() + inner_.controls() + i);
  }

  const Cost &outer_, &inner_;
};

// The batching of a cost that depends on the time, and calls code with this one.
inline Batching OverTime(Batching inner) {
  return inner == Batching::kTiles ? inner : Batching::kWhole;
}

}  // namespace knr
