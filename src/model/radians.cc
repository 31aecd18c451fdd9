#include "radians.h"

#include "core/require.h"
#include "coverage.h"
#include "knr/core/statistics.h"
#include "knr/model/model.h"

namespace knr {
namespace {

// A column of radians that wraps spans one turn at most. One that spans more must move smoothly.
bool SpansTurns(ConstMatrixRef column) {
  const Vector values = Matrix(column).values();
  return Quantile(values, 0.99) - Quantile(values, 0.01) > 2.1 * kPi;
}

bool OftenJumps(ConstMatrixRef x, ConstMatrixRef next, int j) {
  constexpr double kOften = 0.2;
  int jumps = 0;
  for (int i = 0; i < x.rows; ++i) jumps += std::abs(next(i, j) - x(i, j)) > kPi ? 1 : 0;
  return jumps > kOften * x.rows;
}

// The sum over the states of the logarithm of the noise that a small model leaves, in the data's
// own units, if the `columns` are multiplied by `factor`.
double Misfit(const Space& states, ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next,
              const std::vector<int>& columns, double factor) {
  constexpr int kRows = 600;
  const std::vector<int> rows = EvenlySpaced(x.rows, kRows);
  Matrix before = SelectRows(x, rows), after = SelectRows(next, rows);
  for (int i = 0; i < before.rows(); ++i) {
    for (const int j : columns) before(i, j) *= factor, after(i, j) *= factor;
  }
  Model model(states, Space::Unbounded(u.cols), {}, {.features = 96});
  model.Fit(before, SelectRows(u, rows), after);
  double sum = -std::log(factor) * static_cast<double>(columns.size());
  for (const double noise : model.posterior().noise()) sum += std::log(noise);
  return sum;
}

}  // namespace

void RequireRadians(const Space& states, ConstMatrixRef x, ConstMatrixRef u, ConstMatrixRef next,
                    std::string_view advice) {
  constexpr int kLeastRows = 30;
  constexpr double kFarBetter = 3;
  std::vector<int> doubtful = states.angles;
  std::erase_if(doubtful, [&](int j) { return x.rows < kLeastRows || !SpansTurns(x.Cols(j, 1)); });
  if (doubtful.empty()) return;
  const auto jumping =
      std::ranges::find_if(doubtful, [&](int j) { return OftenJumps(x, next, j); });
  if (jumping == doubtful.end() &&
      Misfit(states, x, u, next, doubtful, 1) <
          Misfit(states, x, u, next, doubtful, kPi / 180) + std::log(kFarBetter)) {
    return;
  }
  const int j = jumping == doubtful.end() ? doubtful[0] : *jumping;
  Fail("the angle {} does not behave like radians, which repeat every 2π; it may be in degrees. {}",
       states.names.empty() ? std::to_string(j) : states.names[j], advice);
}

}  // namespace knr
