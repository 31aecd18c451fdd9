#include "evidence.h"

#include <limits>

#include "core/kernels.h"
#include "core/linalg.h"
#include "core/minimize.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

constexpr int kScales = 2;  // the parameters before the lengthscales

Vector Logarithms(const Hyperparameters& h) {
  Vector values = {h.fixed_scale, h.kernel_scale};
  values.insert(values.end(), h.lengthscales.begin(), h.lengthscales.end());
  for (double& value : values) value = std::log(value);
  return values;
}

// −log prior: Gaussian on the logarithms, with a wall where a scale would put the noise below
// kLeastNoise of the prior. Adds to the gradient.
double PriorLoss(ConstVectorRef logarithms, double values, VectorRef gradient) {
  const Vector typical =
      Logarithms(Evidence::Typical(static_cast<int>(logarithms.size()) - kScales));
  double loss = 0;
  for (size_t i = 0; i < logarithms.size(); ++i) {
    const double variance = i < kScales ? 9 : 1;
    const double offset = logarithms[i] - typical[i];
    const double excess =
        i < kScales ? std::max(0.0, logarithms[i] + std::log(Evidence::kLeastNoise)) : 0;
    loss += Square(offset) / (2 * variance) + values * Square(excess);
    if (!gradient.empty()) gradient[i] += offset / variance + 2 * values * excess;
  }
  return loss;
}

}  // namespace

Evidence::Evidence(ConstMatrixRef fixed_features, ConstMatrixRef inputs, ConstMatrixRef frequencies,
                   ConstMatrixRef targets, ConstMatrixRef weights)
    : fixed_(fixed_features),
      inputs_(inputs),
      frequencies_(frequencies),
      weights_(weights),
      features_(fixed_.cols + 2 * frequencies.rows),
      data_(targets.rows, features_ + targets.cols),
      angles_(targets.rows, frequencies.rows),
      slopes_(targets.rows, features_) {
  const Matrix columns = Transposed(targets);
  for (int j = 0; j < targets.cols; ++j) {
    const double size = RootMeanSquare(columns[j]);
    sizes_.push_back(size);
    if (size == 0) continue;
    for (int i = 0; i < targets.rows; ++i)
      data_(i, features_ + outputs_) = weights(i, 0) * targets(i, j) / size;
    ++outputs_;
  }
  noise_.resize(outputs_);
  factor_ = Matrix(features_, features_ + outputs_);
}

Hyperparameters Evidence::Typical(int inputs) {
  return {100, 30, Vector(inputs, 1.5 * std::sqrt(inputs))};
}

void Evidence::Featurize(ConstVectorRef logarithms) {
  const int pairs = frequencies_.rows;
  turns_ = Transposed(frequencies_);
  for (int j = 0; j < turns_.rows(); ++j) {
    const double factor = std::exp(-logarithms[kScales + j]) / (2 * kPi);
    for (double& entry : turns_[j]) entry *= factor;
  }
  Fill(angles_, 0);
  if (pairs > 0) AddProduct(1, inputs_, turns_, angles_);
  const double fixed_scale = std::exp(logarithms[0]);
  const double amplitude = std::exp(logarithms[1]) / std::sqrt(std::max(1, pairs));
  ParallelFor(data_.rows(), [&](int i, int) {
    for (int f = 0; f < fixed_.cols; ++f) data_(i, f) = weights_(i, 0) * fixed_scale * fixed_(i, f);
    ActiveKernels().cos_sin_pairs(angles_[i].data(), pairs, weights_(i, 0) * amplitude,
                                  data_[i].data() + fixed_.cols);
  });
}

// With q = ‖y − Φw‖² + ‖w‖², the best noise is q/n, and the loss is Σⱼ (n/2) log qⱼ + (d/2) log det
// A.
double Evidence::Loss(ConstVectorRef logarithms, VectorRef gradient) {
  const int n = data_.rows();
  Featurize(logarithms);
  Fill(factor_, 0);
  for (int f = 0; f < features_; ++f) factor_(f, f) = 1;
  AddGram(data_.Cols(0, features_ + outputs_), factor_);
  if (!Cholesky(factor_)) return std::numeric_limits<double>::quiet_NaN();

  Matrix weights = Transposed(factor_.Cols(features_, outputs_));
  SolveUpperTransposed(factor_.Cols(0, features_), weights);
  Matrix errors = Transposed(data_.Cols(features_, outputs_));
  AddProductTransposed(-1, weights, data_.Cols(0, features_), errors);

  double loss = 0;
  for (int f = 0; f < features_; ++f) loss += outputs_ * std::log(factor_(f, f));
  for (int j = 0; j < outputs_; ++j) {
    noise_[j] = std::sqrt((Dot(errors[j], errors[j]) + Dot(weights[j], weights[j])) / n);
    const double variance = Square(noise_[j]) + Square(kLeastNoise);
    loss += n * std::log(variance) / 2;
    for (double& error : errors[j]) error /= variance;
  }
  Fill(gradient, 0);
  if (!gradient.empty()) DataGradient(weights, errors, gradient);
  const double values = static_cast<double>(n) * std::max(1, outputs_);
  loss += PriorLoss(logarithms, values, gradient);
  for (double& slope : gradient) slope /= values;
  return loss / values;
}

// ∂loss/∂Φ = d·ΦA⁻¹ − Σⱼ (errorsⱼ/σⱼ²)·wⱼᵀ, then the chain rule through the features.
void Evidence::DataGradient(const Matrix& weights, const Matrix& scaled_errors,
                            VectorRef gradient) {
  const ConstMatrixRef phi = data_.Cols(0, features_);
  Fill(slopes_, 0);
  AddProduct(outputs_, phi, CholeskyInverse(factor_.Cols(0, features_)), slopes_);
  AddTransposedProduct(-1, scaled_errors, weights, slopes_);

  const int first = fixed_.cols, pairs = frequencies_.rows;
  Vector by_feature(features_);
  for (int i = 0; i < phi.rows; ++i) {
    const double *slope = slopes_[i].data(), *value = phi[i].data();
    for (int f = 0; f < features_; ++f) by_feature[f] += slope[f] * value[f];
    for (int p = 0, f = first; p < pairs; ++p, f += 2) {
      angles_(i, p) = slope[f + 1] * value[f] - slope[f] * value[f + 1];  // ∂loss/∂angle
    }
  }
  for (int f = 0; f < features_; ++f) gradient[f < first ? 0 : 1] += by_feature[f];
  if (pairs == 0) return;
  Matrix by_frequency(inputs_.cols, pairs);
  AddTransposedProduct(-2 * kPi, inputs_, angles_, by_frequency);
  for (int j = 0; j < inputs_.cols; ++j) gradient[kScales + j] = Dot(by_frequency[j], turns_[j]);
}

Hyperparameters Evidence::Maximize(const Hyperparameters& start, const std::function<void()>& poll,
                                   bool pinned) {
  Vector logarithms = Logarithms(Typical(inputs_.cols));
  const Vector given = Logarithms(start);
  if (pinned || (given != logarithms && Loss(given, {}) < Loss(logarithms, {}))) logarithms = given;

  Minimize(
      [&](ConstVectorRef at, VectorRef gradient) {
        if (poll) poll();
        const double loss = Loss(at, gradient);
        if (pinned) Fill(gradient.subspan(kScales), 0);
        return loss;
      },
      {.iterations = 40, .function_tolerance = 3e-4, .gradient_tolerance = 1e-3}, logarithms);

  Loss(logarithms, {});
  Vector noise = sizes_;
  for (size_t j = 0, used = 0; j < noise.size(); ++j) noise[j] *= noise[j] > 0 ? noise_[used++] : 0;
  for (double& value : logarithms) value = std::exp(value);
  return {logarithms[0], logarithms[1], {logarithms.begin() + kScales, logarithms.end()}, noise};
}

}  // namespace knr
