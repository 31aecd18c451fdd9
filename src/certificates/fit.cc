#include "fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/linalg.h"
#include "core/minimize.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// softness·log Σ exp(score/softness). Each score becomes its weight in that.
double SoftMaximum(double softness, Vector& scores) {
  const double most = *std::max_element(scores.begin(), scores.end());
  if (!std::isfinite(most)) return Fill(scores, 0), most > 0 ? most : 0;
  double sum = 0;
  for (double& score : scores)
    sum += score = score < most - 30 * softness ? 0 : std::exp((score - most) / softness);
  for (double& score : scores) score /= sum;
  return most + softness * std::log(sum);
}

// Calls visit(inputs, first point, count, piece, scratch) on pieces that do not depend on the
// threads.
template <typename Visit>
void EachPiece(const Matrix& inputs, int points, int pieces, const Visit& visit) {
  constexpr int kPointsAtOnce = 128;
  const int sides = inputs.rows() / points;
  ParallelFor(pieces, [&](int piece, int) {
    Scratch scratch;
    for (int first = piece * kPointsAtOnce; first < points; first += pieces * kPointsAtOnce) {
      const int count = std::min(kPointsAtOnce, points - first);
      visit(inputs.Rows(first * sides, count * sides), first, count, piece, scratch);
    }
  });
}

}  // namespace

double Goal::Score(double before, double after) const {
  if (!std::isfinite(before + after)) return kInfinity;
  if (rate == 0) return after == 0 ? -kInfinity : time * std::log(after / before) / difference.span;
  const double level = difference.Level(before, after, rate);
  return level > 0 ? std::log(level) : -kInfinity;
}

void Fit::Add(ConstMatrixRef points, Matrix& inputs) {
  Scratch scratch;
  Scratch::Frame frame(scratch);
  const MatrixRef rows = potential_.Inputs(points, frame, scratch);
  for (int i = 0; i < rows.rows; ++i) inputs.AppendRow(rows[i]);
}

void Fit::AddSome(std::span<const Samples> samples, int count) {
  Matrix points;
  for (int i = 0; i < count; ++i) {
    const Samples& some = samples[i % samples.size()];
    // Mostly early ones, where trajectories still differ.
    const int t = static_cast<int>(some.count() * Square(std::fmod(i * 0.6180339887498949, 1.0)));
    if (t >= some.count() || !(some.distances[t] > goal_.radius)) continue;
    for (int k = 0; k < 2; ++k) points.AppendRow(some.points[2 * t + k]);
  }
  if (points.rows() > 0) Add(points, inputs_);
  points_ += points.rows();
  if (goal_.anchors.rows() > 0) Add(goal_.anchors, anchor_inputs_);
}

void Fit::AddWorst(std::span<const Samples> samples, const std::vector<Vector>& values) {
  constexpr size_t kCount = 200;
  std::vector<std::tuple<double, int, int>> worst(samples.size(), {kInfinity, 0, 0});
  ParallelFor(static_cast<int>(samples.size()), [&](int i, int) {
    const ConstMatrixRef v{values[i].data(), samples[i].count(), 2};
    for (int t = 0; t < v.rows; ++t) {
      // Ordered as the scores are, with no logarithm.
      const double size = goal_.rate == 0 ? v(t, 1) / v(t, 0)
                                          : goal_.difference.Level(v(t, 0), v(t, 1), goal_.rate);
      if (samples[i].distances[t] > goal_.radius && -size < std::get<0>(worst[i]))
        worst[i] = {-size, i, t};
    }
  });
  std::sort(worst.begin(), worst.end());
  worst.erase(worst.begin(),
              worst.begin() + static_cast<int>(goal_.outliers * static_cast<double>(worst.size())));
  Matrix points;
  for (const auto& [size, i, t] : std::span(worst).first(std::min(kCount, worst.size()))) {
    for (int k = 0; k < 2 && size < kInfinity; ++k) points.AppendRow(samples[i].points[2 * t + k]);
  }
  if (points.rows() > 0) Add(points, inputs_);
  points_ += points.rows();
}

double Fit::Loss(double softness, VectorRef gradient) {
  constexpr int kPieces = 4;
  constexpr double kDecay = 1e-7;  // bounds the trace of Q
  if (points_ == 0) return Fill(gradient, 0), 0;
  const auto values_of = [&](const Matrix& inputs, int points) {
    Vector values(points);
    EachPiece(inputs, points, kPieces,
              [&](ConstMatrixRef rows, int first, int count, int, Scratch& scratch) {
                potential_.Evaluate(rows, VectorRef(values).subspan(first, count), scratch);
              });
    return values;
  };
  Matrix sums(kPieces, static_cast<int>(gradient.size()));
  const auto add_gradient = [&](const Matrix& inputs, const Vector& slopes) {
    if (gradient.empty()) return;
    // Most samples have no weight in a maximum.
    const int sides = inputs.rows() / static_cast<int>(slopes.size());
    Matrix active;
    Vector kept;
    for (int i = 0; i < inputs.rows(); ++i) {
      if (slopes[i / sides] == 0) continue;
      active.AppendRow(inputs[i]);
      if (i % sides == 0) kept.push_back(slopes[i / sides]);
    }
    if (kept.empty()) return;
    Vector unused(kept.size());
    EachPiece(active, static_cast<int>(kept.size()), kPieces,
              [&](ConstMatrixRef rows, int first, int count, int piece, Scratch& scratch) {
                potential_.Evaluate(rows, VectorRef(unused).subspan(first, count), scratch,
                                    ConstVectorRef(kept).subspan(first, count), sums[piece]);
              });
  };

  Vector v = values_of(inputs_, points_), weights(points_ / 2);
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = goal_.Score(v[2 * i], v[2 * i + 1]);
  double loss = SoftMaximum(softness, weights);
  const Difference& d = goal_.difference;
  for (size_t i = 0; i < weights.size(); ++i) {  // from V to ∂loss/∂V
    double &before = v[2 * i], &after = v[2 * i + 1];
    if (weights[i] == 0) {
      before = after = 0;
    } else if (goal_.rate == 0) {
      before = -weights[i] * goal_.time / (d.span * before);
      after = weights[i] * goal_.time / (d.span * after);
    } else {
      const double share = weights[i] / d.Level(before, after, goal_.rate);
      before = share * d.Level(1, 0, goal_.rate);
      after = share * d.Level(0, 1, goal_.rate);
    }
  }
  add_gradient(inputs_, v);

  if (const int count = goal_.anchors.rows(); count > 0) {
    v = weights = values_of(anchor_inputs_, count);
    for (double& weight : weights) weight = -std::log(weight);
    loss += SoftMaximum(goal_.separates ? softness : 10, weights);
    for (int i = 0; i < count; ++i) v[i] = -weights[i] / v[i];
    add_gradient(anchor_inputs_, v);
  }

  const VectorRef parameters = potential_.parameters();
  for (size_t p = 0; p < gradient.size(); ++p) {
    gradient[p] = 2 * kDecay * parameters[p];
    for (int piece = 0; piece < kPieces; ++piece) gradient[p] += sums[piece][p];
  }
  return loss + kDecay * Dot(parameters, parameters);
}

void Fit::Improve(double softness, int iterations) {
  if (points_ == 0) return;
  Vector parameters(potential_.parameters().begin(), potential_.parameters().end());
  Minimize(
      [&](ConstVectorRef at, VectorRef gradient) {
        if (goal_.poll) goal_.poll();
        Copy(at, potential_.parameters());
        return Loss(softness, gradient);
      },
      {.iterations = iterations, .function_tolerance = 1e-8, .gradient_tolerance = 1e-7},
      parameters);
  Copy(parameters, potential_.parameters());
}

}  // namespace knr
