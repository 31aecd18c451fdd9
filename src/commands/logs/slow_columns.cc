#include "slow_columns.h"

#include <numeric>

#include "knr/core/statistics.h"

namespace knr {
namespace {

// The rows that have a value, if most rows do not; and the longest gap that is a usual one.
struct Samples {
  std::vector<int> rows;
  int longest_gap = 0;
};

Samples Sparse(ConstMatrixRef column) {
  constexpr int kLeastSamples = 4;
  Samples samples;
  Vector gaps;
  for (int t = 0; t < column.rows; ++t) {
    if (std::isnan(column(t, 0))) continue;
    if (!samples.rows.empty()) gaps.push_back(t - samples.rows.back());
    samples.rows.push_back(t);
  }
  // Under a rate that is no whole fraction of the log's, gaps of two lengths take turns.
  if (std::ssize(gaps) < kLeastSamples || Quantile(gaps, 0.6) < 2) return {};
  samples.longest_gap = static_cast<int>(2 * Quantile(gaps, 0.6));
  return samples;
}

// Empties the rows that only repeat a value, if it changes every so many rows and at no other.
void EmptyRepeats(MatrixRef column) {
  constexpr int kLeastChanges = 20;
  int first = -1, period = 0, changes = 0;
  for (int t = 1; t < column.rows && period != 1; ++t) {
    if (!std::islessgreater(column(t, 0), column(t - 1, 0))) continue;
    if (changes++ == 0) first = t;
    period = std::gcd(period, t - first);
  }
  if (period < 2 || changes < kLeastChanges || 3 * changes < 2 * column.rows / period) return;
  for (int t = 0; t < column.rows; ++t) {
    if ((t - first) % period != 0) column(t, 0) = std::nan("");
  }
}

// Lagrange's polynomial through some samples, at the row t.
double Interpolated(const Space& space, int j, ConstMatrixRef column, std::span<const int> rows,
                    int t) {
  double sum = 0, value = column(rows[0], 0);
  for (size_t a = 0; a < rows.size(); ++a) {
    if (a > 0) value += space.Difference(j, column(rows[a], 0), column(rows[a - 1], 0));
    double weight = 1;
    for (const int other : rows)
      weight *= other == rows[a] ? 1 : (t - other) / static_cast<double>(rows[a] - other);
    sum += weight * value;
  }
  return sum;
}

}  // namespace

std::vector<int> FillSlowStates(const Space& space, Matrix& states) {
  constexpr int kPoints = 4;
  std::vector<int> filled;
  for (int j = 0; j < states.cols(); ++j) {
    const MatrixRef column = states.Cols(j, 1);
    EmptyRepeats(column);
    const auto [rows, longest_gap] = Sparse(column);
    for (int k = 0; k + 1 < std::ssize(rows); ++k) {
      const auto near = std::span(rows).subspan(
          std::clamp(k - 1, 0, static_cast<int>(rows.size()) - kPoints), kPoints);
      for (int t = rows[k] + 1; t < rows[k + 1] && rows[k + 1] - rows[k] <= longest_gap; ++t)
        column(t, 0) = Interpolated(space, j, column, near, t);
    }
    if (!rows.empty()) filled.push_back(j);
  }
  return filled;
}

std::vector<int> FillSlowControls(Matrix& controls) {
  std::vector<int> filled;
  for (int j = 0; j < controls.cols(); ++j) {
    const auto [rows, longest_gap] = Sparse(controls.Cols(j, 1));
    for (size_t k = 0; k < rows.size(); ++k) {
      const int end = k + 1 < rows.size() ? rows[k + 1] : controls.rows();
      for (int t = rows[k] + 1; t < end && end - rows[k] <= longest_gap; ++t)
        controls(t, j) = controls(rows[k], j);
    }
    if (!rows.empty()) filled.push_back(j);
  }
  return filled;
}

}  // namespace knr
