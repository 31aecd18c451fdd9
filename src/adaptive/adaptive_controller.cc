// A step: from a measurement to the mismatch in units of control. laws.cc does the rest.
#include "knr/adaptive/adaptive_controller.h"

#include <algorithm>

#include "core/kernels.h"
#include "core/linalg.h"
#include "core/require.h"
#include "knr/core/limits.h"

namespace knr {
namespace {

// Squares of larger numbers would overflow in the sums.
void RequireUsable(std::string_view name, ConstVectorRef values, int size) {
  Require(std::ssize(values) == size, "{} has {} entries, not {}", name, values.size(), size);
  const auto bad =
      std::find_if(values.begin(), values.end(), [](double v) { return !(std::abs(v) < 1e60); });
  if (bad != values.end()) Fail("{}[{}] is {}", name, bad - values.begin(), *bad);
}

}  // namespace

void AdaptiveOptions::List(Fields& fields) {
  fields.Add("law", law, {"none", "gradient", "newton", "rls", "velocity-gradient"},
             "How the estimate is updated.");
  fields.Add("step", step, 0, 1e60, "The step size. 0 takes it from the data.");
  fields.Add("ridge", ridge, 0, 1e60, "The ridge of newton and rls. 0 takes it from the data.");
  fields.Add("radius", radius, 0, 1e60, "The weights are projected onto this ball; 0 for none.");
  fields.Add("forgetting", forgetting, 0.5, 1,
             "Each step multiplies the weight of the past by this.");
}

AdaptiveController::AdaptiveController(AdaptiveProblem problem, const AdaptiveOptions& options)
    : problem_(std::move(problem)), options_(Validated("adapt", options)) {
  if (!problem_.features) Fail("features is null");
  problem_.controls.Validate("controls");
  const int m = controls(), rows = problem_.shared_weights ? m : 1,
            size = problem_.features->size();
  Require(size % rows == 0, "{} features do not make {} equal rows of Y", size, rows);
  Require(
      !problem_.learns_gain || (!problem_.shared_weights && options_.law != Law::kVelocityGradient),
      "the gain cannot be learned with shared weights, or by velocity-gradient");
  weights_ = Matrix(m / rows, size / rows + (problem_.learns_gain ? m : 0));
  scaled_ = y_ = Matrix(rows, weights_.cols());
  inverse_squares_ = scales_ = Vector(y_.cols());
  Vector largest(size);
  problem_.features->Bounds(largest);
  for (int f = 0; f < size; ++f) SetScale(f % (size / rows), largest[f]);
  correction_ = wanted_ = control_ = mismatch_ = residual_ = Vector(m);
  gram_ = Matrix(m, m);
  last_ = Matrix(2, options_.law == Law::kVelocityGradient ? kMaxDimensions : 0);
  inverse_ = Matrix(kMaxDimensions, m);
  if (const Matrix& b = problem_.input_matrix; b.rows() > 0) {
    input_size_ = Invert(b);
    inverse_is_given_ = true;
    Require(input_size_ > 0, "the input matrix is zero, so the controls do nothing");
  }
  if (options_.law == Law::kNewton || options_.law == Law::kRls) {
    // Newton's A couples all the weights. Least squares has one Σ for every control.
    const int outputs = options_.law == Law::kRls ? weights_.rows() : 1;
    const int width = weights_.rows() * weights_.cols() / outputs;
    RequireRoom(std::format("least squares on {} features", width),
                (options_.radius > 0 ? 24.0 : 8.0) * width * (width + outputs));
    posterior_.emplace(width, options_.ridge > 0 ? options_.ridge : 1e-280, Vector(outputs, 1));
    ridges_ = Vector(width, options_.ridge);
    row_ = Vector(width);
    direction_ = Matrix(1, width);
    target_.resize(outputs);
    if (options_.radius > 0) projection_.emplace(outputs, width);
  }
  // Sizes the scratch memory. What a user's map returns here does not matter.
  problem_.features->Evaluate(Matrix(1, problem_.features->inputs()),
                              AsMutableRow(y_.mutable_values().first(problem_.features->size())),
                              scratch_);
}

void AdaptiveController::Predict(ConstMatrixRef y, VectorRef result) const {
  Fill(result, 0);
  ActiveKernels().add_dots(1, y, weights_, {result.data(), y.rows, weights_.rows()});
}

ConstVectorRef AdaptiveController::Act(ConstVectorRef z, ConstVectorRef nominal) {
  RequireUsable("z", z, problem_.features->inputs());
  if (!nominal.empty()) RequireUsable("the nominal control", nominal, controls());
  acted_ = false;
  problem_.features->Evaluate(
      AsRow(z), AsMutableRow(y_.mutable_values().first(problem_.features->size())), scratch_);
  if (problem_.learns_gain) Fill(y_[0].last(controls()), 0);
  // Weights that were fitted while a feature was tiny must not be multiplied by a large one.
  constexpr double kMostGrowth = 4;
  outgrown_ = false;
  for (int i = 0; i < y_.rows(); ++i) outgrown_ |= ActiveKernels().any_above(y_[i], scales_.data());
  if (outgrown_) RequireUsable("the features", y_.values(), y_.rows() * y_.cols());
  Predict(y_, correction_);
  Copy(correction_, wanted_);
  if (outgrown_ && scales_features()) {
    for (int i = 0; i < y_.rows(); ++i) {
      for (int f = 0; f < y_.cols(); ++f) {
        scaled_(i, f) = std::clamp(y_(i, f), -kMostGrowth * scales_[f], kMostGrowth * scales_[f]);
      }
    }
    Predict(scaled_, wanted_);
  }
  for (size_t j = 0; j < nominal.size(); ++j) wanted_[j] += nominal[j];
  if (problem_.learns_gain) ApplyGain();
  RequireFinite("the control", wanted_, controls());
  Copy(wanted_, control_);
  problem_.controls.Project(control_);
  if (problem_.learns_gain) TakeControls(control_);
  acted_ = true;
  return control_;
}

// Solves (I − A)u = wanted by Gauss-Seidel sweeps. A gain is never taken for less than a tenth.
void AdaptiveController::ApplyGain() {
  const ConstMatrixRef a = weights_.Cols(problem_.features->size(), controls());
  Fill(control_, 0);
  for (int sweep = 0; sweep < std::min(controls(), 4); ++sweep) {
    for (int j = 0; j < controls(); ++j) {
      control_[j] = 0;
      control_[j] = (wanted_[j] + Dot(a[j], control_)) / std::max(0.1, 1 - a(j, j));
    }
  }
  Copy(control_, wanted_);
}

void AdaptiveController::TakeControls(ConstVectorRef applied) {
  Copy(applied, y_[0].last(controls()));
  outgrown_ = ActiveKernels().any_above(y_[0], scales_.data());
  Predict(y_, correction_);
}

double AdaptiveController::Invert(ConstMatrixRef b) {
  Require(b.rows >= 1 && b.rows <= kMaxDimensions && b.cols == controls(),
          "the input matrix is {} by {}; it must be states by {}", b.rows, b.cols, controls());
  for (int i = 0; i < b.rows; ++i) RequireUsable("a row of the input matrix", b[i], controls());
  inverse_is_given_ = false;
  Fill(gram_, 0);
  AddGram(b, gram_);
  double size = 0;
  for (int j = 0; j < controls(); ++j) {
    size += gram_(j, j);
    // Controls that do nothing, or the same as others, are then left as they are.
    gram_(j, j) += std::max(1e-12 * gram_(j, j), 1e-200);
  }
  Cholesky(gram_);
  const MatrixRef inverse = inverse_.Rows(0, b.rows);
  Copy(b, inverse);
  SolveUpper(gram_, inverse);
  SolveUpperTransposed(gram_, inverse);
  return size;
}

void AdaptiveController::Observe(const Measurement& measurement) {
  Require(acted_, "each Observe must follow an Act");
  const bool varies = measurement.input_matrix.rows > 0;
  const ConstMatrixRef b = varies ? measurement.input_matrix : problem_.input_matrix.ref();
  Require(b.rows > 0, "there is no input matrix; give B with the problem or the measurement");
  RequireUsable("the next state", measurement.next, b.rows);
  RequireUsable("the predicted state", measurement.predicted, b.rows);
  if (!measurement.applied.empty())
    RequireUsable("the applied control", measurement.applied, controls());
  if (options_.law == Law::kVelocityGradient) {
    RequireUsable("the Lyapunov function's gradient", measurement.lyapunov_gradient, b.rows);
  }
  if (varies || !inverse_is_given_) input_size_ = Invert(b);
  inverse_is_given_ = !varies;
  if (problem_.learns_gain && !measurement.applied.empty()) TakeControls(measurement.applied);

  // r = B⁺(x' − predicted + BYα̂), which no saturation can bias.
  Fill(residual_, 0);
  for (int i = 0; i < b.rows; ++i) {
    const double error = measurement.next[i] - measurement.predicted[i] + Dot(b[i], correction_);
    for (int j = 0; j < controls(); ++j) residual_[j] += inverse_(i, j) * error;
  }
  RequireUsable("the error in units of control", residual_, controls());
  for (int j = 0; j < controls(); ++j) mismatch_[j] = correction_[j] - residual_[j];
  acted_ = false;
  if (options_.law == Law::kNone || input_size_ == 0) return;

  for (double* sum : {&sums_.steps, &sums_.inputs, &sums_.features, &sums_.residuals,
                      &sums_.velocities, &sums_.responses, &sums_.pushes}) {
    *sum = *sum < 1e-200 ? 0 : *sum * options_.forgetting;
  }
  sums_.steps += 1;
  sums_.inputs += input_size_;
  // Where B is weaker than usual, the same noise is a larger error of control.
  const double weight = std::min(1.0, std::sqrt(input_size_ * sums_.steps / sums_.inputs));
  if (outgrown_) GrowScales();
  if (posterior_) return LeastSquaresLaw(weight);
  options_.law == Law::kGradient ? GradientLaw(weight) : VelocityLaw(measurement, b, weight);
}

}  // namespace knr
