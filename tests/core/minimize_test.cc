#include "core/minimize.h"

#include <gtest/gtest.h>

#include <cmath>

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

}  // namespace
}  // namespace knr
