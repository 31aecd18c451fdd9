#include "core/minimize.h"

#include <cmath>

#include "testing.h"

namespace knr {
namespace {

// A slope that runs down to a cliff, where there is no loss: no line search can end there.
TEST(Minimize, KeepsItsProgressAndSaysNothingWhenALineSearchFails) {
  for (const double slope_beyond : {std::nan(""), 0.0, 1.0}) {
    Vector point = {0};
    testing::internal::CaptureStderr();
    Minimize(
        [&](ConstVectorRef at, VectorRef gradient) {
          gradient[0] = at[0] < 3 ? -1 : slope_beyond;
          return at[0] < 3 ? -at[0] : std::isnan(slope_beyond) ? slope_beyond : 1e6;
        },
        {}, point);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_GE(point[0], 1);
    EXPECT_LT(point[0], 3);
  }
}

TEST(MinimizeSquares, FitsAnExponentialFromItsNormalEquations) {
  const auto squares = [](ConstVectorRef at, MatrixRef normal) {
    Fill(normal, 0);
    double sum = 0;
    for (int t = 0; t < 20; ++t) {
      const double decay = std::exp(at[1] * t), residual = at[0] * decay - 3 * std::exp(-0.2 * t);
      const double row[] = {decay, at[0] * t * decay, residual};
      for (int i = 0; i < normal.rows; ++i) {
        for (int k = 0; k < normal.cols; ++k) normal(i, k) += row[i] * row[k];
      }
      sum += residual * residual;
    }
    return sum;
  };
  Vector point = {1, -1};
  MinimizeSquares(squares, {}, point);
  EXPECT_LT(MaxDifference(point, {3, -0.2}), 1e-6);
}

}  // namespace
}  // namespace knr
