#include "knr/features/weighted_features.h"

#include "composite.h"
#include "core/linalg.h"

namespace knr {

WeightedFeatures::WeightedFeatures(FeaturePtr features, int outputs)
    : features_(std::move(features)),
      weights_(outputs, RequireMap(features_).size()),
      folding_(features_->size(), outputs),
      folded_(weights_.values().size()) {}

void WeightedFeatures::SetWeights(ConstMatrixRef weights) {
  Require(weights.rows == weights_.rows() && weights.cols == weights_.cols(),
          "weights is {} by {}, not {} by {}", weights.rows, weights.cols, weights_.rows(),
          weights_.cols());
  Copy(weights, weights_);
  for (int i = 0; i < weights.rows; ++i) {
    for (int f = 0; f < weights.cols; ++f) folding_(f, i) = weights(i, f);
  }
  features_->FoldWeights(folding_);
  std::copy(folding_.values().begin(), folding_.values().end(), folded_.begin());
}

void WeightedFeatures::Evaluate(ConstVectorRef z, VectorRef out, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const MatrixRef phi = frame.TakeMatrix(1, features_->size());
  features_->Evaluate(AsRow(z.first(features_->inputs())), phi, scratch);
  Fill(out, 0);
  AddProductTransposed(1, weights_, phi, {out.data(), outputs(), 1});
}

Batch WeightedFeatures::EvaluateBatch(ConstBatch z, Scratch::Frame& frame, Scratch& scratch) const {
  const Batch out = frame.TakeBatch(outputs(), z.samples);
  Fill(out, outputs(), 0);
  features_->Accumulate(z, folded_.data(), outputs(), out, scratch);
  return out;
}

void WeightedFeatures::AddJacobian(ConstVectorRef z, MatrixRef jacobian, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const MatrixRef slopes = frame.TakeMatrix(features_->inputs(), features_->size());
  features_->Differentiate(z, slopes, scratch);
  AddProductTransposed(1, weights_, slopes, jacobian);
}

}  // namespace knr
