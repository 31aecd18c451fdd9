#pragma once

#include <vector>

#include "knr/core/dynamics.h"
#include "knr/core/space.h"
#include "knr/features/weighted_features.h"
#include "knr/model/envelope.h"

namespace knr {

// x' = f₀(x, u) + Wφ(x, u), kept inside the space of observations. A null `nominal` is f₀ = x, and
// another may take just the leading controls.
//
// With `probes` > 0 it is optimistic: it has one more control ηᵢ in [−1, 1] for each state, and
// adds radiusᵢ·‖φ‖·ηᵢ, with η moved into the unit ball. W then has `probes` more rows, and the
// length of their product with φ stands for ‖φ‖.
class FeatureDynamics final : public Dynamics {
 public:
  FeatureDynamics(FeaturePtr features, DynamicsPtr nominal, Space observations, int probes = 0);

  // W starts as zero. The setters are not safe while a planner runs.
  void SetWeights(ConstMatrixRef weights) { product_.SetWeights(weights); }
  void SetEnvelope(Envelope envelope);
  void SetRadius(Vector radius);
  const FeaturePtr& features() const { return product_.features(); }

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const override;
  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override;
  void Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                 Scratch& scratch) const override;
  Batching batching() const override;
  bool differentiable() const override;
  std::span<const int> angles() const override { return envelope_.states.angles; }

 private:
  int real_controls() const { return features()->inputs() - states(); }
  // Writes f₀ and Wφ.
  void Parts(ConstVectorRef z, VectorRef base, VectorRef outputs, Scratch& scratch) const;
  // Turns f₀, in `next`, into the next state.
  template <typename T>
  void Combine(T* outputs, const T* eta, T* next) const;

  WeightedFeatures product_;
  DynamicsPtr nominal_;
  Envelope envelope_;
  Vector radius_;
};

}  // namespace knr
