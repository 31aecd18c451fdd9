#include "knr/core/space.h"

#include "knr/core/random.h"
#include "testing.h"

namespace knr {
namespace {

TEST(Space, SamplesAndRestLieInside) {
  const Space space{.lower = {2, -kInfinity, 5, 1, -1},
                    .upper = {3, kInfinity, kInfinity, 1, 1},
                    .levels = {{4, {-1, 0.5}}}};
  EXPECT_EQ(space.Rest(), (Vector{2.5, 0, 5, 1, 0.5}));
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const Vector point = space.Sample(random);
    EXPECT_TRUE(point[0] >= 2 && point[0] <= 3 && std::isfinite(point[1]) && point[2] >= 5);
    EXPECT_TRUE(point[3] == 1 && (point[4] == -1 || point[4] == 0.5));
  }
}

TEST(Space, NamesWhatIsWrong) {
  EXPECT_REFUSED((Space{{1}, {0}}.Validate("controls")), "controls[0] has the empty range [1, 0]");
  EXPECT_REFUSED((Space{{NAN}, {0}}.Validate("controls")), "controls[0]");
  EXPECT_REFUSED((Space{{0, 0}, {1}}.Validate("controls")), "2 lower bounds and 1 upper");
  EXPECT_REFUSED((Space{{0}, {1}, {1}}.Validate("controls")), "no entry 1");
}

TEST(Random, NormalDrawsHaveTheirMoments) {
  Vector moments(4);
  const Matrix draws = Random(5, "test").Normal(1, 200'000);
  for (const double draw : draws.values()) {
    for (int i = 0; i < 4; ++i) moments[i] += std::pow(draw, i + 1) / draws.cols();
  }
  EXPECT_LT(MaxDifference(moments, {0, 1, 0, 3}), 0.06);
  EXPECT_NE(Random(5, "a").Bits(), Random(5, "b").Bits());
  EXPECT_NE(Random(5, "a", 1).Bits(), Random(6, "a", 0).Bits());
}

}  // namespace
}  // namespace knr
