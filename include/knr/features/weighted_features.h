#pragma once

#include <vector>

#include "knr/features/feature_map.h"

namespace knr {

// Wφ(z), ready for doubles and for rollouts. W is outputs × features, and starts as zero.
class WeightedFeatures {
 public:
  WeightedFeatures(FeaturePtr features, int outputs);

  // Not safe while another thread evaluates.
  void SetWeights(ConstMatrixRef weights);

  const FeaturePtr& features() const { return features_; }
  const Matrix& weights() const { return weights_; }
  int outputs() const { return weights_.rows(); }

  void Evaluate(ConstVectorRef z, VectorRef out, Scratch& scratch) const;
  // The result lives in `frame`, which must be the innermost frame of `scratch`.
  Batch EvaluateBatch(ConstBatch z, Scratch::Frame& frame, Scratch& scratch) const;
  // Adds ∂(Wφ)/∂z, which is outputs × inputs.
  void AddJacobian(ConstVectorRef z, MatrixRef jacobian, Scratch& scratch) const;

 private:
  FeaturePtr features_;
  Matrix weights_;
  Matrix folding_;             // working memory of SetWeights
  std::vector<float> folded_;  // what FeatureMap::Accumulate takes
};

}  // namespace knr
