// The four laws, and their step sizes. No constant here has units.
#include <algorithm>

#include "core/kernels.h"
#include "core/linalg.h"
#include "knr/adaptive/adaptive_controller.h"

namespace knr {

bool AdaptiveController::scales_features() const {
  return (posterior_ ? options_.ridge : options_.step) == 0;
}

void AdaptiveController::SetScale(int feature, double scale) {
  if (!(scale > scales_[feature])) return;
  scales_[feature] = scale;
  inverse_squares_[feature] = 1 / Square(scale);
}

void AdaptiveController::GrowScales() {
  for (int f = 0; f < y_.cols(); ++f) {
    double scale = scales_[f];
    for (int i = 0; i < y_.rows(); ++i) scale = std::max(scale, std::abs(y_(i, f)));
    if (scale == scales_[f] || scale < 1e-60) continue;
    // As in Ross, Mineiro and Langford (2013). Least squares raises its ridge instead.
    for (int j = 0; !posterior_ && scales_features() && j < weights_.rows(); ++j) {
      weights_(j, f) *= std::min(1.0, 2 * scales_[f] / scale);
    }
    SetScale(f, scale);
  }
}

// Sets `scaled_`, and returns the squared norm of Y in the scaled features.
double AdaptiveController::ScaledNorm() {
  for (int i = 0; i < y_.rows(); ++i) {
    std::transform(y_[i].begin(), y_[i].end(), inverse_squares_.begin(), scaled_[i].begin(),
                   std::multiplies());
  }
  double norm = 0;
  ActiveKernels().add_dots(1, AsRow(y_.values()), AsRow(scaled_.values()), {&norm, 1, 1});
  // Steps are divided by this sum. Features that have all but vanished must not shrink it, or the
  // noise would be put down to ever larger weights.
  constexpr double kLeastNorm = 0.01;
  sums_.features += std::max(norm, kLeastNorm);
  return norm;
}

// α̂ −= step·Yᵀslopes, and the projection.
void AdaptiveController::Descend(ConstVectorRef slopes, double step) {
  const Matrix& y = scales_features() ? scaled_ : y_;
  for (int j = 0; j < controls(); ++j) {
    const double factor = step * slopes[j];
    const VectorRef weights = weights_[j % weights_.rows()];
    const ConstVectorRef row = y[j % y.rows()];
    for (size_t f = 0; f < row.size(); ++f) weights[f] -= factor * row[f];
  }
  if (options_.radius == 0) return;
  double squares = 0;
  ActiveKernels().add_dots(1, AsRow(weights_.values()), AsRow(weights_.values()), {&squares, 1, 1});
  if (squares <= Square(options_.radius)) return;
  const double shrinkage = options_.radius / std::sqrt(squares);
  for (double& weight : weights_.mutable_values()) weight *= shrinkage;
}

void AdaptiveController::GradientLaw(double weight) {
  constexpr double kSize = 12;
  double step = options_.step / std::sqrt(sums_.steps);
  if (scales_features()) {
    if (outgrown_) Predict(y_, residual_);
    for (int j = 0; outgrown_ && j < controls(); ++j) residual_[j] -= mismatch_[j];
    // A step of 1/norm would remove all of this residual.
    const double norm = ScaledNorm();
    if (norm == 0) return;
    step = std::min(1 / norm, kSize * std::sqrt(sums_.steps) / sums_.features);
  }
  Descend(residual_, step * Square(weight));
}

void AdaptiveController::VelocityLaw(const Measurement& measurement, ConstMatrixRef b,
                                     double weight) {
  const ConstVectorRef applied = measurement.applied.empty() ? control_ : measurement.applied;
  for (int j = 0; j < controls(); ++j) {
    double slope = 0;
    for (int i = 0; i < b.rows; ++i) slope += b(i, j) * measurement.lyapunov_gradient[i];
    // Asking for more of what the actuator did not give would only wind the estimate up.
    residual_[j] = slope * (wanted_[j] - applied[j]) < 0 ? 0 : slope;
    sums_.largest_mismatch = std::max(sums_.largest_mismatch, weight * std::abs(mismatch_[j]));
  }
  if (!scales_features()) return Descend(residual_, options_.step);
  // How much Bᵀ∇V moves for a unit of control, from the changes since the last step.
  const MatrixRef last = last_.Cols(0, b.rows);
  for (int j = 0; sums_.steps > 1 && j < controls(); ++j) {
    double response = 0, push = 0;
    for (int i = 0; i < b.rows; ++i) {
      response += b(i, j) * (measurement.lyapunov_gradient[i] - last(1, i));
      push += inverse_(i, j) * (measurement.next[i] - last(0, i));
    }
    sums_.responses += Square(response);
    sums_.pushes += Square(push);
  }
  Copy(measurement.next, last[0]);
  Copy(measurement.lyapunov_gradient, last[1]);
  const double norm = ScaledNorm();
  sums_.velocities += Dot(residual_, residual_);
  if (norm == 0 || sums_.velocities == 0 || sums_.responses == 0) return;
  // AdaGrad's step for a correction of many times the largest mismatch, which falls as noise
  // adds up; but no more than would cancel a third of Bᵀ∇V in one step.
  constexpr double kSize = 50, kMost = 0.3;
  const double step = std::min(kSize * sums_.largest_mismatch / std::sqrt(sums_.velocities),
                               kMost * std::sqrt(sums_.pushes / sums_.responses));
  Descend(residual_, step / std::max(norm, sums_.features / sums_.steps));
}

// Adds rows of the prior for the features whose ridge has fallen far below what it should be, by
// forgetting or as they grew. Each row costs as much as a step, so only a few are added at once.
void AdaptiveController::RestoreRidge(double unit) {
  const int width = posterior_->features(), size = y_.cols();
  const auto wanted = [&](int f) {
    return options_.ridge > 0 ? options_.ridge : unit * Square(scales_[f % size]);
  };
  const auto restore = [&](int f) {
    Fill(row_, 0);
    Fill(target_, 0);
    row_[f] = std::sqrt(wanted(f) - ridges_[f]);
    posterior_->Add(row_, target_);
    ridges_[f] = wanted(f);
  };
  for (int left = 2 + static_cast<int>(width * (1 - options_.forgetting)); left > 0; --left) {
    int worst = -1;
    double least_share = 0.25;
    for (int f = 0; f < width; ++f) {
      if (!(ridges_[f] < least_share * wanted(f))) continue;
      if (ridges_[f] == 0) {
        restore(f);  // nearly free, since no data has touched it
      } else {
        worst = f;
        least_share = ridges_[f] / wanted(f);
      }
    }
    if (worst < 0) return;
    restore(worst);
  }
}

void AdaptiveController::RlsLaw(double weight) {
  constexpr double kRidge = 0.01;
  RestoreRidge(kRidge);
  for (int i = 0; i < y_.rows(); ++i) {
    for (int f = 0; f < y_.cols(); ++f) row_[f] = scales_[f] > 0 ? weight * y_(i, f) : 0;
    for (int j = 0; j < weights_.rows(); ++j) target_[j] = weight * mismatch_[i + j];
    posterior_->Add(row_, target_);
  }
  Fill(weights_, 0);
  posterior_->OffsetMean(weights_);
}

void AdaptiveController::NewtonLaw(double weight) {
  constexpr double kRidge = 1, kSize = 16;
  // Near the optimum A is the Hessian times the variance of r, which η must so be of the size of.
  const double squares = Square(weight) * Dot(residual_, residual_);
  sums_.residuals += squares / controls();
  if (sums_.residuals == 0) return;
  const double variance = sums_.residuals / sums_.steps;
  RestoreRidge(kRidge * variance);
  Fill(row_, 0);
  for (int j = 0; j < controls(); ++j) {
    double* part = &row_[static_cast<size_t>(j % weights_.rows()) * y_.cols()];
    for (int f = 0; f < y_.cols(); ++f) {
      if (scales_[f] > 0) part[f] += Square(weight) * residual_[j] * y_(j % y_.rows(), f);
    }
  }
  // From a mean of zero, least squares on the row g with the target 1 gives A⁻¹g.
  Fill(direction_, 0);
  posterior_->ClearMean();
  target_[0] = 1;
  posterior_->Add(row_, target_);
  posterior_->OffsetMean(direction_);
  double step = options_.step;
  // While A is young, the usual step would remove more than the whole residual.
  if (step == 0)
    step = kSize * variance /
           std::max(1.0, kSize * variance * Dot(row_, direction_[0]) / std::max(squares, 1e-300));
  const VectorRef alpha = weights_.mutable_values();
  for (size_t f = 0; f < alpha.size(); ++f) alpha[f] -= step * direction_[0][f];
}

void AdaptiveController::LeastSquaresLaw(double weight) {
  if (options_.forgetting < 1) {
    posterior_->Forget(options_.forgetting);
    for (double& ridge : ridges_) ridge *= options_.forgetting;
  }
  options_.law == Law::kRls ? RlsLaw(weight) : NewtonLaw(weight);
  const MatrixRef alpha{weights_.mutable_values().data(), posterior_->outputs(),
                        posterior_->features()};
  const bool moved =
      projection_ && projection_->Project(posterior_->upper(), options_.radius, alpha);
  // Newton's weights are not the posterior's mean.
  if (moved && options_.law == Law::kRls) posterior_->SetMean(alpha);
}

}  // namespace knr
