#include "scales.h"

#include <algorithm>

#include "core/linalg.h"
#include "knr/core/statistics.h"
#include "model/coverage.h"
#include "model/standardize.h"

namespace knr {
namespace {

constexpr int kMostRows = 10'000;

std::vector<InputColumn> StateColumns(const Space& space, const ReplayBuffer& replay, int rows) {
  constexpr double kLimit = 10;  // in deviations; impacts give values far beyond the rest
  Matrix states;
  for (const int row : EvenlySpaced(rows, kMostRows))
    states.AppendRow(Vector(std::from_range, replay[row].x));
  std::vector<InputColumn> columns = StandardColumns(space, states);
  for (InputColumn& column : columns) column.limit = kLimit;
  return columns;
}

Vector ChangeFactors(const std::vector<InputColumn>& columns, const ReplayBuffer& replay,
                     int rows) {
  constexpr double kMostFactor = 100;
  Matrix from, to;
  for (const int row : EvenlySpaced(rows, kMostRows)) {
    from.AppendRow(Vector(std::from_range, replay[row].x));
    to.AppendRow(Vector(std::from_range, replay[row].next));
  }
  from = Transposed(TransformColumns(columns, from)),
  to = Transposed(TransformColumns(columns, to));
  Vector factors;
  for (int j = 0; j < from.rows(); ++j) {
    const double change = std::sqrt(SquaredDistance(from[j], to[j]) / from.cols());
    factors.push_back(1 / std::max(change, 1 / kMostFactor));
  }
  return factors;
}

}  // namespace

Scales::Scales(const Space& state_space, const Space& control_space, const ReplayBuffer& replay,
               int rows)
    : rows(rows),
      columns(StateColumns(state_space, replay, rows)),
      standardize(OnColumns(IdentityFeatures(static_cast<int>(columns.size())), state_space.size(),
                            columns)) {
  change_factors = ChangeFactors(columns, replay, rows);
  for (int j = 0; j < control_space.size(); ++j) {
    // Where a control has no bound, the largest so far stands for one.
    double largest = 1;
    for (int i = 0; !control_space.IsBounded(j) && i < rows; ++i)
      largest = std::max<double>(largest, std::abs(replay[i].u[j]));
    const auto bound = [&](double value) {
      return std::isfinite(value) ? value : std::copysign(largest, value);
    };
    const double lower = bound(control_space.lower[j]), upper = bound(control_space.upper[j]);
    control_centres.push_back((lower + upper) / 2);
    control_reaches.push_back(std::max((upper - lower) / 2, 1e-30));
  }

  Vector rewards;
  for (int i = 0; i < rows; ++i) {
    if (!replay[i].terminated) rewards.push_back(replay[i].reward);
  }
  terminates = std::ssize(rewards) < rows;
  if (!terminates) reward_offset = Mean(rewards);
  double largest = 0;
  for (double& reward : rewards) largest = std::max(largest, std::abs(reward -= reward_offset));
  // A rare reward has a small deviation, in which it would be huge.
  constexpr double kShareOfLargest = 0.1;
  reward_unit = std::max(RootMeanSquare(rewards), kShareOfLargest * largest);
  // Steps that earn nearly nothing must not make a final reward huge either.
  for (const int row : replay.terminations()) {
    if (row < rows) reward_unit = std::max(reward_unit, 0.01 * std::abs(replay[row].reward));
  }
  if (reward_unit == 0) reward_unit = 1;
}

}  // namespace knr
