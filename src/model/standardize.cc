#include "standardize.h"

#include <algorithm>
#include <cmath>

#include "core/linalg.h"

namespace knr {
namespace {

// A standardised input stops here, so that one that has hardly moved so far cannot blow up.
constexpr double kInputLimit = 100;

// Less than this is rounding.
double LeastDeviation(double centre) { return std::max(1e-14 * std::abs(centre), 1e-30); }

void SetScale(const Space& space, ConstMatrixRef data, InputColumn& column) {
  const int j = column.source;
  const bool bounded = space.IsBounded(j) && column.function == InputColumn::Function::kIdentity;
  double centre = bounded ? (space.lower[j] + space.upper[j]) / 2 : 0;
  double deviation = bounded ? (space.upper[j] - space.lower[j]) / 2 : 1;
  // An indicator keeps the scale 1, so that a level that was never tried is still an input.
  if (data.rows > 0 && column.function != InputColumn::Function::kIndicator) {
    Vector values = TransformColumns({column}, data).values();
    const double first = values[0];
    centre = 0;
    for (double& value : values) centre += (value -= first) / data.rows;
    for (double& value : values) value -= centre;
    centre += first;
    // A bounded input that has not moved yet, such as a control that was never changed, still
    // counts.
    const double seen = RootMeanSquare(values);
    if (!bounded || seen > LeastDeviation(centre)) deviation = seen;
  }
  column.centre = centre;
  column.scale = deviation > LeastDeviation(centre) ? 1 / deviation : 0;
  column.limit = kInputLimit;
}

}  // namespace

std::vector<InputColumn> StandardColumns(const Space& space, ConstMatrixRef data) {
  using Function = InputColumn::Function;
  std::vector<InputColumn> columns;
  for (int j = 0; j < space.size(); ++j) {
    // The order of many levels may mean nothing. Any function of three is a parabola.
    if (const auto finite = space.levels.find(j);
        finite != space.levels.end() && finite->second.size() > 3) {
      for (const double level : finite->second) {
        columns.push_back({.source = j, .function = Function::kIndicator, .level = level});
      }
    } else if (space.IsAngle(j)) {
      columns.insert(columns.end(), {{j, Function::kSine}, {j, Function::kCosine}});
    } else {
      columns.push_back({j});
    }
  }
  for (InputColumn& column : columns) SetScale(space, data, column);
  return columns;
}

double Straying(std::vector<InputColumn> columns, ConstMatrixRef data) {
  for (InputColumn& column : columns) {
    if (column.scale == 0) column.scale = 1 / LeastDeviation(column.centre);
  }
  const Matrix points = TransformColumns(columns, data);
  return Dot(points.values(), points.values()) - static_cast<double>(points.values().size());
}

}  // namespace knr
