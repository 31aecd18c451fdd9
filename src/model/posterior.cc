#include "knr/model/posterior.h"

#include "core/kernels.h"
#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/limits.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

// m ← m + (the targets' block of the factor)ᵀ, then m ← m·R⁻ᵀ.
void SolveWeights(const Matrix& factor, int outputs, MatrixRef m) {
  const int features = factor.rows();
  for (int f = 0; f < features; ++f) {
    for (int j = 0; j < outputs; ++j) m(j, f) += factor(f, features + j);
  }
  SolveUpperTransposed(factor.Cols(0, features), m);
}

// Adds the squared errors of the weights to each output's sum.
void AddErrors(ConstMatrixRef features, ConstMatrixRef targets, const Matrix& weights,
               Vector& sums) {
  Matrix errors = Transposed(targets);
  AddProductTransposed(-1, weights, features, errors);
  for (int j = 0; j < errors.rows(); ++j) sums[j] += Dot(errors[j], errors[j]);
}

// Squares of larger numbers would overflow in the sums.
void RequireUsable(std::string_view name, ConstMatrixRef m, int cols) {
  Require(m.cols == cols, "{} has {} entries a row, not {}", name, m.cols, cols);
  for (int i = 0; i < m.rows; ++i) {
    double square = 0;
    ActiveKernels().add_dots(1, m.Rows(i, 1), m.Rows(i, 1), {&square, 1, 1});
    for (int j = 0; !(square < 1e280) && j < cols; ++j) {
      if (!(std::abs(m(i, j)) < 1e140)) Fail("{}[{}] is {} in row {}", name, j, m(i, j), i);
    }
  }
}

}  // namespace

Posterior::Posterior(int features, double ridge, Vector noise, bool blocks)
    : ridge_(ridge), noise_(noise), blocks_(blocks) {
  Require(features >= 1 && features <= kMaxFeatures, "features is {}; it must be from 1 to {}",
          features, kMaxFeatures);
  Require(ridge > 0 && std::isfinite(ridge), "ridge is {}; it must be positive", ridge);
  Require(!noise.empty(), "noise is empty; it needs one entry an output");
  Require(!blocks || features % outputs() == 0, "{} features do not make {} equal blocks", features,
          outputs());
  set_noise(std::move(noise));
  factor_ = Matrix(features, (features + outputs() + 7) / 8 * 8);
  for (int f = 0; f < features; ++f) factor_(f, f) = std::sqrt(ridge);
  residuals_.resize(outputs());
  row_.resize(factor_.cols());
}

void Posterior::set_noise(Vector noise) {
  RequireFinite("noise", noise, outputs());
  for (int j = 0; j < outputs(); ++j) {
    Require(noise[j] > 0, "noise[{}] is {}; it must be positive", j, noise[j]);
  }
  noise_ = std::move(noise);
}

void Posterior::Add(ConstVectorRef features, ConstVectorRef target) {
  AddRows(AsRow(features), AsRow(target));
}

void Posterior::AddRows(ConstMatrixRef features, ConstMatrixRef targets) {
  Require(features.rows == targets.rows, "{} rows of features for {} of targets", features.rows,
          targets.rows);
  RequireUsable("features", features, this->features());
  RequireUsable("target", targets, outputs());
  // The products cost O(D³) more than rotations, and square the condition number.
  const bool many = !blocks_ && features.rows > 1 && features.rows >= this->features() / 4;
  if (!(many && AddByGram(features, targets))) {
    for (int i = 0; i < features.rows; ++i) Rotate(features[i], targets[i]);
  }
  count_ += features.rows;
}

void Posterior::Rotate(ConstVectorRef features, ConstVectorRef target) {
  const VectorRef rest = VectorRef(row_).subspan(features.size(), outputs());
  for (int block = 0; block < (blocks_ ? outputs() : 1); ++block) {
    Copy(features, row_);
    Copy(target, rest);
    if (blocks_) KeepBlock(block, VectorRef(row_).first(features.size()));
    if (blocks_) KeepBlock(block, rest);
    ActiveKernels().rotate_in(factor_.Cols(0, this->features() + outputs()), row_.data());
    for (int j = 0; j < outputs(); ++j) residuals_[j] += Square(rest[j]);
  }
}

void Posterior::KeepBlock(int output, VectorRef row) const {
  const size_t size = row.size() / outputs();
  Fill(row.first(output * size), 0);
  Fill(row.subspan((output + 1) * size), 0);
}

void Posterior::Forget(double factor) {
  Require(factor > 0 && factor <= 1, "factor is {}; it must be above 0 and at most 1", factor);
  const double root = std::sqrt(factor);
  for (int f = 0; f < features(); ++f) {
    // What has decayed this far would soon be in the range where doubles are slow.
    for (double& entry : factor_[f].subspan(f + 1))
      entry = std::abs(entry) < 1e-150 ? 0 : root * entry;
    factor_(f, f) = std::max(root * factor_(f, f), 1e-150);
  }
  for (double& residual : residuals_) residual *= factor;
}

void Posterior::SetMean(ConstMatrixRef weights) {
  Require(weights.rows == outputs(), "weights has {} rows, not {}", weights.rows, outputs());
  RequireUsable("weights", weights, features());
  const MatrixRef targets = factor_.Cols(features(), outputs());
  ClearMean();
  constexpr int kRowsAtOnce = 24;  // the zeros below the diagonal need no product
  for (int first = 0; first < features(); first += kRowsAtOnce) {
    const int rows = std::min(kRowsAtOnce, features() - first), cols = features() - first;
    ActiveKernels().add_dots(1, upper().Rows(first, rows).Cols(first, cols),
                             weights.Cols(first, cols), targets.Rows(first, rows));
  }
}

void Posterior::ClearMean() { Fill(factor_.Cols(features(), outputs()), 0); }

bool Posterior::AddByGram(ConstMatrixRef features, ConstMatrixRef targets) {
  const int size = this->features();
  Matrix updated(size, factor_.cols());
  if (count_ == 0) {
    for (int f = 0; f < size; ++f) updated(f, f) = ridge_;
  } else {
    AddGram(factor_, updated);
  }
  AddGram(features, updated.Cols(0, size));
  AddTransposedProduct(1, features, targets, updated.Cols(size, outputs()));
  if (!Cholesky(updated)) return false;

  // The old factor stands for the old rows and the prior.
  Matrix weights(outputs(), size);
  SolveWeights(updated, outputs(), weights);
  AddErrors(upper(), factor_.Cols(size, outputs()), weights, residuals_);
  AddErrors(features, targets, weights, residuals_);
  factor_ = std::move(updated);
  return true;
}

Matrix Posterior::Mean() const {
  Matrix mean(outputs(), features());
  OffsetMean(mean);
  return mean;
}

Matrix Posterior::Draw(Random& random) const {
  Matrix draw = random.Normal(outputs(), features());
  ScaleRows(AsColumn(noise_), draw);
  OffsetMean(draw);
  return draw;
}

void Posterior::OffsetMean(MatrixRef m) const {
  Require(m.rows >= outputs() && m.cols == features(), "the offset is {} by {}, not {} by {}",
          m.rows, m.cols, outputs(), features());
  for (int j = 0; blocks_ && j < outputs(); ++j) KeepBlock(j, m[j]);
  SolveWeights(factor_, outputs(), m);
}

void Posterior::Whiten(MatrixRef m) const {
  Require(m.cols == features(), "features has {} entries a row, not {}", m.cols, features());
  SolveUpper(upper(), m);
}

Matrix Posterior::Deviation(ConstMatrixRef weights) const {
  Require(weights.rows == outputs() && weights.cols == features(),
          "weights is {} by {}, not {} by {}", weights.rows, weights.cols, outputs(), features());
  Matrix deviation = Transposed(factor_.Cols(features(), outputs()));  // W̄L
  for (double& entry : deviation.mutable_values()) entry = -entry;
  AddProductTransposed(1, weights, upper(), deviation);
  return deviation;
}

Prediction Posterior::Predict(ConstMatrixRef features) const {
  Matrix whitened(features);
  Whiten(whitened);
  Prediction prediction{Matrix(features.rows, outputs()), Matrix(features.rows, outputs())};
  AddProduct(1, whitened, factor_.Cols(features.cols, outputs()), prediction.mean);
  for (int i = 0; i < features.rows; ++i) {
    const double factor = std::sqrt(1 + Dot(whitened[i], whitened[i]));
    for (int j = 0; j < outputs(); ++j) prediction.deviation(i, j) = factor * noise_[j];
  }
  return prediction;
}

Vector Posterior::Leverages(ConstMatrixRef features) const {
  constexpr int kRowsAtOnce = 96;
  Vector leverages(features.rows);
  ParallelPieces(features.rows, kRowsAtOnce, [&](int first, int rows) {
    Matrix whitened(features.Rows(first, rows));
    Whiten(whitened);
    for (int i = 0; i < whitened.rows(); ++i) {
      ActiveKernels().add_dots(1, whitened.Rows(i, 1), whitened.Rows(i, 1),
                               {&leverages[first + i], 1, 1});
    }
  });
  return leverages;
}

double Posterior::InformationGain() const {
  const double root = std::sqrt(ridge_);
  double gain = 0;
  for (int f = 0; f < features(); ++f) gain += 2 * std::log(factor_(f, f) / root);
  return gain;
}

double Posterior::EffectiveDimension() const {
  Matrix inverse = Matrix::Identity(features(), std::sqrt(ridge_));
  Whiten(inverse);
  return std::max(0.0, features() - Dot(inverse.values(), inverse.values()));
}

double Posterior::LogEvidence() const {
  double twice = (blocks_ ? 1 : outputs()) * InformationGain();
  for (int j = 0; j < outputs(); ++j) {
    const double variance = Square(noise_[j]);
    twice += static_cast<double>(count_) * std::log(2 * kPi * variance) + residuals_[j] / variance;
  }
  return -twice / 2;
}

Record Posterior::Save() const {
  Vector packed;
  for (int f = 0; f < features(); ++f) {
    packed.insert(packed.end(), factor_[f].begin() + f,
                  factor_[f].begin() + features() + outputs());
  }
  Record record;
  record.Set("features", features());
  record.Set("ridge", ridge_);
  record.Set("noise", noise_);
  if (blocks_) record.Set("blocks", true);
  record.Set("factor", packed);
  record.Set("residuals", residuals_);
  record.Set("count", static_cast<double>(count_));
  return record;
}

Posterior Posterior::Load(const Record& record) {
  const int features = record.GetInt("features");
  const Vector& noise = record.GetVector("noise");
  const Vector& packed = record.GetVector("factor");
  Require(features * ((features + 1.0) / 2 + static_cast<double>(noise.size())) ==
              static_cast<double>(packed.size()),
          "the saved factor has the wrong size, {}", packed.size());
  Posterior posterior(features, record.GetNumber("ridge"), noise, record.Has("blocks"));
  ConstVectorRef rest = packed;
  for (int f = 0; f < features; ++f) {
    const VectorRef row = posterior.factor_[f].first(features + noise.size()).subspan(f);
    Copy(rest.first(row.size()), row);
    rest = rest.subspan(row.size());
  }
  posterior.residuals_ = record.GetVector("residuals", posterior.outputs());
  const double count = record.GetNumber("count");
  Require(count >= 0 && count < 0x1p62, "the saved count is {}", count);
  posterior.count_ = static_cast<std::int64_t>(count);
  return posterior;
}

}  // namespace knr
