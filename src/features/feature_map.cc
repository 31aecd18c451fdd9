#include "knr/features/feature_map.h"

#include "core/differences.h"
#include "core/kernels.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/threads.h"

namespace knr {

FeatureMap::FeatureMap(int inputs, int size) : inputs_(inputs), size_(size) {
  Require(inputs >= 1 && inputs <= 4 * kMaxDimensions, "inputs is {}; it must be from 1 to {}",
          inputs, 4 * kMaxDimensions);
  Require(size >= 1 && size <= kMaxFeatures,
          "the number of features is {}; it must be from 1 to {}", size, kMaxFeatures);
}

void FeatureMap::EvaluateBatch(ConstBatch z, Batch phi, Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const MatrixRef rows = frame.TakeMatrix(z.samples, inputs_);
  const MatrixRef features = frame.TakeMatrix(z.samples, size_);
  for (int k = 0; k < z.samples; ++k) ReadSample(z, k, rows[k]);
  Evaluate(rows, features, scratch);
  for (int k = 0; k < z.samples; ++k) WriteSample(features[k], k, phi);
}

void FeatureMap::Differentiate(ConstVectorRef z, MatrixRef slopes, Scratch& scratch) const {
  CentralDifferences(
      [&](ConstVectorRef at, VectorRef phi) { Evaluate(AsRow(at), AsMutableRow(phi), scratch); }, z,
      size_, kDifferenceStep, scratch, [&](int i, int j, double slope) { slopes(j, i) = slope; });
}

void FeatureMap::Accumulate(ConstBatch z, const float* weights, int outputs, Batch out,
                            Scratch& scratch) const {
  Scratch::Frame frame(scratch);
  const Batch phi = frame.TakeBatch(size_, z.samples);
  EvaluateBatch(z, phi, scratch);
  for (int t = 0; t < z.tiles(); ++t) {
    ActiveKernels().accumulate(phi.tile(t), size_, weights, outputs, out.tile(t));
  }
}

Record FeatureMap::Describe() const {
  Record record;
  record.Set("name", name());
  record.Set("inputs", inputs_);
  record.Set("size", size_);
  return record;
}

Record FeatureMap::Save() const {
  Record record = Describe();
  record.Set("custom", true);
  return record;
}

Matrix FeatureMap::operator()(const Matrix& z) const {
  Matrix phi(z.rows(), size_);
  (*this)(z, phi);
  return phi;
}

void FeatureMap::operator()(ConstMatrixRef z, MatrixRef phi) const {
  Require(z.cols == inputs_, "z has {} columns, not {}", z.cols, inputs_);
  Require(phi.rows == z.rows && phi.cols == size_, "phi is {} by {}, not {} by {}", phi.rows,
          phi.cols, z.rows, size_);
  const int piece =
      batching() == Batching::kTiles ? std::max(96, 16'384 / size_) : std::max(1, z.rows);
  ParallelPieces(z.rows, piece, [&](int first, int rows) {
    Scratch scratch;
    Evaluate(z.Rows(first, rows), phi.Rows(first, rows), scratch);
  });
}

}  // namespace knr
