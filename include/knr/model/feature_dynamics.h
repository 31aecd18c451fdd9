#pragma once

#include <vector>

#include "knr/core/dynamics.h"
#include "knr/core/space.h"
#include "knr/features/feature_map.h"
#include "knr/model/envelope.h"

namespace knr {

// x' = f₀(x, u) + Wφ(x, u), kept inside the space of observations. A null `nominal` is f₀ = x.
//
// With `probes` > 0 it is optimistic: it has one more control ηᵢ in [−1, 1] for each state, and
// adds radiusᵢ·‖φ‖·ηᵢ, with η moved into the unit ball. W then has `probes` more rows, and the
// length of their product with φ stands for ‖φ‖.
class FeatureDynamics final : public Dynamics {
 public:
  FeatureDynamics(FeaturePtr features, DynamicsPtr nominal, Space observations, int probes = 0);

  // W starts as zero. The setters are not safe while a planner runs.
  void SetWeights(ConstMatrixRef weights);
  void SetEnvelope(Envelope envelope) { envelope_ = std::move(envelope); }
  void SetRadius(Vector radius);
  const FeaturePtr& features() const { return features_; }

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch& scratch) const override;
  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override;
  void Linearize(ConstVectorRef x, ConstVectorRef u, MatrixRef jacobian,
                 Scratch& scratch) const override;
  Batching batching() const override;
  bool differentiable() const override;
  std::span<const int> angles() const override { return observations_.angles; }

 private:
  int real_controls() const { return features_->inputs() - states(); }
  // Writes f₀ and Wφ.
  void Parts(ConstVectorRef z, VectorRef base, VectorRef outputs, Scratch& scratch) const;
  // Turns f₀, in `next`, into the next state.
  template <typename T>
  void Combine(T* outputs, const T* eta, T* next) const;

  FeaturePtr features_;
  DynamicsPtr nominal_;
  Space observations_;
  Envelope envelope_;
  Vector radius_;
  Matrix weights_;
  Matrix folding_;             // working memory of SetWeights
  std::vector<float> folded_;  // what FeatureMap::Accumulate takes
};

}  // namespace knr
