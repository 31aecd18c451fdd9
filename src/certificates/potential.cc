#include "knr/certificates/potential.h"

#include <cmath>

#include "core/linalg.h"
#include "core/require.h"

namespace knr {
namespace {

// L and L(z) have this many columns at most, and the latter hidden layers so wide.
constexpr int kMostRank = 32, kMostNetworkRank = 4, kHidden = 32;

Network MakeNetwork(int states, const FeaturePtr& features, std::uint64_t seed) {
  const bool convex = features != nullptr;
  const int rank =
      convex ? std::min(features->size(), kMostRank) : std::min(states, kMostNetworkRank);
  return {convex ? std::vector{features->size(), rank}
                 : std::vector{states, kHidden, kHidden, states * rank},
          Network::Activation::kTanh, !convex, seed};
}

}  // namespace

Potential::Potential(const Matrix& points, Vector scales, FeaturePtr features, std::uint64_t seed)
    : scales_(std::move(scales)),
      features_(std::move(features)),
      network_(MakeNetwork(states(), features_, seed)) {
  if (!features_) return;
  Require(features_->inputs() == states(), "the features have {} inputs, but there are {} states",
          features_->inputs(), states());
  at_origin_ = (*features_)(Matrix(1, states())).values();
  RequireFinite("the features at the equilibrium", at_origin_, features_->size());
  factors_.resize(features_->size());
  const Matrix psi = (*features_)(points);
  for (int f = 0; f < psi.cols(); ++f) {
    double squares = 0;
    for (int i = 0; i < psi.rows(); ++i) squares += Square(psi(i, f) - at_origin_[f]);
    Require(std::isfinite(squares), "feature {} is not finite on the trajectories", f);
    factors_[f] = squares > 0 ? std::sqrt(psi.rows() / squares) : 0;
  }
}

MatrixRef Potential::Inputs(ConstMatrixRef points, Scratch::Frame& frame, Scratch& scratch) const {
  const int n = states(), sides = points.cols / n, size = static_cast<int>(factors_.size());
  const MatrixRef inputs = frame.TakeMatrix(points.rows * sides, n + size);
  for (int i = 0; i < inputs.rows; ++i)
    Copy(points[i / sides].subspan(static_cast<size_t>(i % sides) * n, n), inputs[i]);
  if (features_) features_->Evaluate(inputs.Cols(0, n), inputs.Cols(n, size), scratch);
  for (int i = 0; i < inputs.rows; ++i) {
    double* row = inputs[i].data();
    for (int j = 0; j < n; ++j) row[j] *= scales_[j];
    for (int f = 0; f < size; ++f) row[n + f] = (row[n + f] - at_origin_[f]) * factors_[f];
  }
  return inputs;
}

void Potential::Evaluate(ConstMatrixRef inputs, VectorRef values, Scratch& scratch,
                         ConstVectorRef slopes, VectorRef gradient) const {
  const int n = states(), count = static_cast<int>(values.size()), sides = inputs.rows / count;
  const int rank = network_.outputs() / (features_ ? 1 : n);
  Scratch::Frame frame(scratch);
  const Network::Pass pass =
      network_.Forward(inputs.Cols(features_ ? n : 0, network_.inputs()), network_.layers(), frame);
  ConstMatrixRef g = pass[network_.layers()];
  if (!features_) {
    const MatrixRef products = frame.TakeMatrix(inputs.rows, rank);
    Fill(products, 0);
    for (int i = 0; i < inputs.rows; ++i) {
      for (int k = 0; k < g.cols; ++k) products(i, k % rank) += g(i, k) * inputs(i, k / rank);
    }
    g = products;
  }
  const auto difference = [sides](ConstMatrixRef m, int i, int j) {
    return sides == 1 ? m(i, j) : m(2 * i, j) - m(2 * i + 1, j);
  };
  for (int i = 0; i < count; ++i) {
    double sum = 0;
    for (int j = 0; j < n; ++j) sum += Square(difference(inputs, i, j));
    for (int r = 0; r < rank; ++r) sum += Square(difference(g, i, r));
    values[i] = sum;
  }
  if (slopes.empty()) return;

  const MatrixRef by_output = frame.TakeMatrix(inputs.rows, network_.outputs());
  for (int row = 0; row < inputs.rows; ++row) {
    const int i = row / sides;
    for (int r = 0; r < rank; ++r) {
      const double slope = (row % sides == 0 ? 2 : -2) * slopes[i] * difference(g, i, r);
      if (features_) by_output(row, r) = slope;
      for (int j = 0; !features_ && j < n; ++j)
        by_output(row, j * rank + r) = slope * inputs(row, j);
    }
  }
  network_.Backward(pass, by_output, gradient, scratch);
}

void Potential::Values(ConstMatrixRef points, VectorRef values, Scratch& scratch) const {
  constexpr int kRowsAtOnce = 512;
  for (int first = 0; first < points.rows; first += kRowsAtOnce) {
    Scratch::Frame frame(scratch);
    const int rows = std::min(kRowsAtOnce, points.rows - first);
    Evaluate(Inputs(points.Rows(first, rows), frame, scratch), values.subspan(first, rows),
             scratch);
  }
}

Record Potential::Save() const {
  Record record;
  record.Set("scales", scales_);
  record.Set("network", network_.Save());
  if (features_) record.Set("features", features_->Save());
  if (features_) record.Set("factors", factors_);
  return record;
}

Potential Potential::Load(const Record& record, const FeaturePtr& custom) {
  const Vector& scales = record.GetVector("scales");
  const FeaturePtr features =
      record.Has("features.name") ? LoadFeatures(record.GetChild("features"), {custom}) : nullptr;
  Potential loaded(Matrix(0, static_cast<int>(scales.size())), scales, features, 0);
  if (features) loaded.factors_ = record.GetVector("factors", features->size());
  const Network network = Network::Load(record.GetChild("network"));
  Require(network.inputs() == loaded.network_.inputs() &&
              network.outputs() == loaded.network_.outputs(),
          "the saved network does not fit the saved states");
  loaded.network_ = network;
  return loaded;
}

}  // namespace knr
