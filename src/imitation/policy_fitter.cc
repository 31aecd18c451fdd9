#include "policy_fitter.h"

#include <algorithm>

#include "core/linalg.h"
#include "core/require.h"
#include "knr/features/maps.h"
#include "knr/model/projection.h"
#include "model/standardize.h"

namespace knr {
namespace {

// Standardised, or if pinned only scaled, by the root mean square.
std::vector<InputColumn> Columns(const Space& space, ConstMatrixRef data, bool pinned) {
  std::vector<InputColumn> columns = StandardColumns(space, data);
  for (InputColumn& column : columns) {
    if (!pinned) break;
    const double at_origin = column.function == InputColumn::Function::kCosine ? 1 : 0;
    const double size =
        std::hypot(column.centre - at_origin, column.scale > 0 ? 1 / column.scale : 0);
    column.centre = at_origin;
    column.scale = size > 0 ? 1 / size : 0;
  }
  return columns;
}

LearnedPolicy Blank(Space observations, const Space& controls, ConstMatrixRef x, ConstMatrixRef u,
                    bool pinned, const FeaturePtr& features) {
  Vector centre, scale;
  for (const InputColumn& column : Columns(Space::Unbounded(u.cols), u, pinned)) {
    centre.push_back(column.centre);
    // A control that has not moved yet may still be needed.
    scale.push_back(column.scale > 0 ? 1 / column.scale
                                     : 1e-3 * std::max(std::abs(column.centre), 1e-3));
  }
  if (features) {
    Require(features->inputs() == x.cols,
            "the features have {} inputs, but there are {} observations", features->inputs(),
            x.cols);
    return {features, controls, centre, scale};
  }
  observations.levels = {};
  std::vector<InputColumn> columns = Columns(observations, x, pinned);
  // Where trajectories converge, the few large states would saturate a network on the usual scale.
  const Matrix points = Transposed(TransformColumns(columns, x));
  for (int j = 0; j < points.rows(); ++j) {
    const auto [least, most] = std::ranges::minmax(points[j]);
    columns[j].scale /= std::max(1.0, std::max(-least, most) / 3);
  }
  return {OnColumns(IdentityFeatures(static_cast<int>(columns.size())), x.cols, columns), controls,
          centre, scale};
}

Network FirstNetwork(const LearnedPolicy& blank, const ImitateOptions& options) {
  std::vector<int> widths(options.features ? 2 : options.layers + 2, options.width);
  widths.front() = blank.inputs()->size();
  widths.back() = blank.controls().size();
  return {widths, Network::Activation::kTanh, true, options.seed};
}

}  // namespace

PolicyFitter::PolicyFitter(const Space& observations, const Space& controls, ConstMatrixRef x,
                           ConstMatrixRef u, bool pinned, const ImitateOptions& options)
    : options_(options),
      pinned_(pinned),
      blank_(Blank(observations, controls, x, u, pinned, options.features)),
      network_(FirstNetwork(blank_, options)) {}

void PolicyFitter::Forget() {
  inputs_ = targets_ = {};
  posterior_.reset();
}

void PolicyFitter::Add(ConstMatrixRef x, ConstMatrixRef u) {
  constexpr int kRowsAtOnce = 2048;
  const FeatureMap& map = *blank_.inputs();
  for (int first = 0; first < x.rows; first += kRowsAtOnce) {
    const int rows = std::min(kRowsAtOnce, x.rows - first), size = map.size();
    const Matrix phi = map(Matrix(x.Rows(first, rows))),
                 targets = blank_.Targets(u.Rows(first, rows));
    for (int i = 0; i < rows && !options_.features; ++i) {
      inputs_.AppendRow(phi[i]);
      targets_.AppendRow(targets[i]);
    }
    if (!options_.features) continue;
    // The last feature is the bias. If pinned it is 0 here, and set from the other weights.
    const Matrix origin = pinned_ ? map(Matrix(1, x.cols)) : Matrix(1, size);
    Matrix rows_of(rows, size + 1, pinned_ ? 0 : 1);
    for (int i = 0; i < rows; ++i) {
      for (int f = 0; f < size; ++f) rows_of(i, f) = phi(i, f) - origin(0, f);
    }
    if (ridge_ == 0)
      ridge_ =
          std::max(options_.ridge * Dot(rows_of.values(), rows_of.values()) / (size + 1), 1e-100);
    if (!posterior_) posterior_.emplace(size + 1, ridge_, Vector(u.cols, 1));
    posterior_->AddRows(rows_of, targets);
  }
}

// In the norm of Σ, the nearest point of the trust region is the one of least error.
void PolicyFitter::FitRidge(double radius) {
  if (!posterior_) return;
  Matrix weights = posterior_->Mean();
  const MatrixRef parameters{network_.mutable_parameters().data(), weights.cols(), weights.rows()};
  const Matrix last = Transposed(parameters);
  if (radius > 0) {
    const VectorRef step = weights.mutable_values();
    for (size_t i = 0; i < step.size(); ++i) step[i] -= last.values()[i];
    BallProjection(weights.rows(), weights.cols()).Project(posterior_->upper(), radius, weights);
    for (size_t i = 0; i < step.size(); ++i) step[i] += last.values()[i];
  }
  Copy(Transposed(weights), parameters);
}

const Network& PolicyFitter::Fit(Effort effort, bool trusted, const Penalty& penalty) {
  const double radius =
      trusted ? options_.trust * std::sqrt(Dot(network_.parameters(), network_.parameters())) : 0;
  if (options_.features) {
    FitRidge(radius);
  } else {
    const double most = effort == Effort::kThorough ? 15'000
                        : effort == Effort::kUsual  ? 3'000
                                                    : 1'000;
    const double steps = std::clamp(20.0 * inputs_.rows(), most / 8, most);
    Train(inputs_, targets_,
          {.steps = options_.steps > 0 ? options_.steps : static_cast<int>(steps),
           .rate = 0.007,
           .outlier = 0.002,
           .decay = 0.003,
           .pinned = pinned_,
           .trust_radius = radius,
           .seed = DeriveSeed(options_.seed, "batches", fits_),
           .penalty = penalty,
           .poll = options_.poll},
          network_);
  }
  ++fits_;
  if (pinned_) {
    Scratch scratch;
    Scratch::Frame frame(scratch);
    const Matrix origin = (*blank_.inputs())(Matrix(1, blank_.states()));
    const ConstVectorRef offset = network_.Evaluate(origin, frame)[0];
    const VectorRef biases = network_.mutable_parameters().last(offset.size());
    for (size_t j = 0; j < offset.size(); ++j) biases[j] -= offset[j];
  }
  return network_;
}

}  // namespace knr
