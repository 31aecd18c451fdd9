#include "smoothing.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linalg.h"
#include "knr/core/statistics.h"

namespace knr {
namespace {

// Two rows: the weights of the samples at `times` in the cubic's value and slope at `at`.
Matrix Weights(ConstVectorRef times, double at) {
  constexpr int kTerms = 4;
  const int count = static_cast<int>(times.size());
  const double span = times.back() - times.front();
  Matrix powers(count, kTerms, 1), normal(kTerms, kTerms);
  for (int i = 0; i < count; ++i) {
    for (int p = 1; p < kTerms; ++p) powers(i, p) = powers(i, p - 1) * (times[i] - at) / span;
    for (int p = 0; p < kTerms * kTerms; ++p)
      normal(p / kTerms, p % kTerms) += powers(i, p / kTerms) * powers(i, p % kTerms);
  }
  Matrix weights(2, count);
  if (!Cholesky(normal)) return Matrix(2, count, std::nan(""));
  Matrix rows = {{1, 0, 0, 0}, {0, 1 / span, 0, 0}};
  SolveUpper(normal, rows);
  SolveUpperTransposed(normal, rows);
  AddProductTransposed(1, rows, powers, weights);
  return weights;
}

void SmoothStretch(ConstMatrixRef x, ConstVectorRef times, int window, bool trim,
                   Smoothed& result) {
  window = std::min(window, x.rows);
  const double step = (times.back() - times.front()) / (x.rows - 1);
  bool even = true;
  for (int t = 1; t < x.rows; ++t)
    even = even && std::abs(times[t] - times[t - 1] - step) <= 1e-7 * step;
  const int edge = trim ? (window - 1) / 2 : 0, before = result.states.rows() - edge;
  result.states.Resize(before + x.rows - edge);
  result.slopes.Resize(before + x.rows - edge);
  Matrix weights;
  for (int t = edge, last_place = -1; t < x.rows - edge; ++t) {
    const int first = std::clamp(t - window / 2, 0, x.rows - window);
    if (std::exchange(last_place, t - first) != t - first || !even) {
      weights = Weights(times.subspan(first, window), times[t]);
    }
    // On differences, so that a state at rest has exactly no slope.
    for (int j = 0; j < x.cols; ++j) {
      double change = 0, slope = 0;
      for (int i = 0; i < window; ++i) {
        change += weights(0, i) * (x(first + i, j) - x(t, j));
        slope += weights(1, i) * (x(first + i, j) - x(t, j));
      }
      result.states(before + t, j) = x(t, j) + change;
      result.slopes(before + t, j) = slope;
    }
    result.times.push_back(times[t]);
  }
}

double MedianStep(const Vector& times) {
  Vector steps(times.size() - 1);
  for (size_t t = 0; t < steps.size(); ++t) steps[t] = times[t + 1] - times[t];
  return Quantile(std::move(steps), 0.5);
}

// The noise that the filter's residuals would mean, on the rows of each path between two shares.
double Residual(std::span<const Path> paths, int window, double from, double to) {
  Vector sizes;
  for (const Path& path : paths.first(std::min<size_t>(paths.size(), 40))) {
    const int places = path.states.rows() - window + 1;
    const int first = static_cast<int>(from * places),
              end = static_cast<int>(std::ceil(to * places));
    double squares = 0, count = 0;
    for (int t = first; t < end && places > 0; t += 1 + (end - first) / 20, ++count) {
      const int middle = window / 2;
      const Matrix weights =
          Weights(ConstVectorRef(path.times).subspan(t, window), path.times[t + middle]);
      Matrix fitted(1, path.states.cols());
      AddProduct(1, weights.Rows(0, 1), path.states.Rows(t, window), fitted);
      squares += SquaredDistance(fitted[0], path.states[t + middle]) / (1 - weights(0, middle));
    }
    if (count > 0 && std::isfinite(squares)) sizes.push_back(std::sqrt(squares / count));
  }
  return Quantile(sizes, 0.5);
}

}  // namespace

Smoothed Smooth(const Path& path, int window, bool trim) {
  const int rows = path.states.rows();
  Smoothed result{Matrix(0, path.states.cols()), Matrix(0, path.states.cols()), {}};
  const double gap = LongestStep(path.times, false);
  for (int first = 0, t = 1; t <= rows; ++t) {
    if (t < rows && path.times[t] - path.times[t - 1] <= gap) continue;
    if (t - first >= 5) {
      SmoothStretch(path.states.Rows(first, t - first),
                    ConstVectorRef(path.times).subspan(first, t - first), window, trim, result);
    }
    first = t;
  }
  return result;
}

Noise MeasureNoise(std::span<const Path> paths, int window) {
  // A stable system's signal is largest early, and its noise stands out late.
  const auto early = [&](int width) { return Residual(paths, width, 0, 0.25); };
  if (window == 0) {
    const double narrowest = early(window = kLeastWindow);
    const int most = std::min(101, paths[0].states.rows() / 8);
    for (int wider = 11; wider <= most && early(wider) < 1.1 * narrowest; wider += 2 * (wider / 5))
      window = wider;
  }
  const double noise = Residual(paths, kLeastWindow, 0.75, 1);
  if (!(noise > 0)) return {window, 0};
  const Vector times = EvenPath(Matrix(window, 1), MedianStep(paths[0].times)).times;
  const Matrix weights = Weights(times, times[window / 2]);
  return {window, noise * std::sqrt(Dot(weights[1], weights[1]))};
}

}  // namespace knr
