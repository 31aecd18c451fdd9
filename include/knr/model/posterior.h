#pragma once

#include <cstdint>

#include "knr/core/matrix.h"
#include "knr/core/random.h"
#include "knr/io/record.h"

namespace knr {

// With one row a query, and the noise included.
struct Prediction {
  Matrix mean;
  Matrix deviation;
};

// Gaussian posterior on W in y = Wφ + ε, with precision Σ = λI + Σᵢ φᵢφᵢᵀ = LLᵀ. Output j has the
// noise deviation σⱼ and the prior N(0, σⱼ²/λ) on its weights, so that all outputs share Σ.
// W is outputs × features. Memory is O(D²), however many rows were added.
class Posterior {
 public:
  // With `blocks`, the features are one equal block for each output, and W is zero outside them.
  Posterior(int features, double ridge, Vector noise, bool blocks = false);

  int features() const { return factor_.rows(); }
  int outputs() const { return static_cast<int>(noise_.size()); }
  std::int64_t count() const { return count_; }
  double ridge() const { return ridge_; }
  const Vector& noise() const { return noise_; }
  // Changes σ and the prior in proportion, which leaves the mean as it is.
  void set_noise(Vector noise);

  // Adds one observation in O(D²). Throws on a non-finite entry and changes nothing.
  void Add(ConstVectorRef features, ConstVectorRef target);
  // Adds one observation for each row, by matrix products. Throws likewise, naming the row.
  void AddRows(ConstMatrixRef features, ConstMatrixRef targets);

  // Multiplies the weight of the prior and of every row so far by `factor`. Rows of the prior must
  // be added again to keep Σ from vanishing where no data comes.
  void Forget(double factor);
  // Moves W̄, and leaves Σ as it is.
  void SetMean(ConstMatrixRef weights);
  // The same, to zero, in O(D).
  void ClearMean();

  // W̄, the ridge estimate.
  Matrix Mean() const;
  // A sample, W̄ + σZL⁻¹.
  Matrix Draw(Random& random) const;
  // m ← W̄ + mL⁻¹. Rows of m past the outputs become just mL⁻¹.
  void OffsetMean(MatrixRef m) const;
  // m ← mL⁻ᵀ, so that a row φ gets the length ‖φ‖ = √(φᵀΣ⁻¹φ).
  void Whiten(MatrixRef m) const;
  // (W − W̄)L
  Matrix Deviation(ConstMatrixRef weights) const;

  // W̄φ and its deviation, noise included, for each row. That takes O(D²) a row, and no W̄.
  Prediction Predict(ConstMatrixRef features) const;
  // φᵀΣ⁻¹φ for each row. The predictive variance of output j is σⱼ²(1 + that).
  Vector Leverages(ConstMatrixRef features) const;
  // log det Σ − log det λI: how much the data has taught, in nats (times two).
  double InformationGain() const;
  // D − λ tr Σ⁻¹, in O(D³).
  double EffectiveDimension() const;
  // Σᵢ(yᵢ − W̄φᵢ)² + λ‖W̄‖² for each output. Over count(), it is the σ² of greatest evidence.
  const Vector& residuals() const { return residuals_; }
  // log p(targets | features, σ, λ)
  double LogEvidence() const;

  // Lᵀ
  ConstMatrixRef upper() const { return factor_.Cols(0, features()); }

  Record Save() const;
  static Posterior Load(const Record& record);

 private:
  void Rotate(ConstVectorRef features, ConstVectorRef target);
  // Zeroes the entries of a row that are not in the block of `output`.
  void KeepBlock(int output, VectorRef row) const;
  bool AddByGram(ConstMatrixRef features, ConstMatrixRef targets);

  double ridge_;
  Vector noise_;
  bool blocks_;
  // [Lᵀ | L⁻¹ Σᵢ φᵢyᵢᵀ], the sufficient statistics in square-root form, padded to whole cache
  // lines.
  Matrix factor_;
  Vector residuals_;
  std::int64_t count_ = 0;
  Vector row_;  // working memory of Rotate
};

}  // namespace knr
