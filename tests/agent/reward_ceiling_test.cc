#include "agent/reward_ceiling.h"

#include "knr/core/random.h"
#include "testing.h"

namespace knr {
namespace {

double At(const RewardCeiling& ceiling, const Vector& z) {
  Scratch scratch;
  double value = 0;
  if (const auto got = ceiling.Get(0)) got->Evaluate(z, {&value, 1}, scratch);
  return value;
}

TEST(RewardCeiling, CoversEveryRewardFollowsTheTrendAndDependsOnlyOnTheRows) {
  const Matrix z = Random(1).Normal(300, 3), ones(300, 1, 1);
  Matrix rewards(300, 1);
  for (int i = 0; i < 300; ++i) rewards(i, 0) = -std::hypot(z(i, 0) - 1, z(i, 1)) - Square(z(i, 2));
  RewardCeiling stepwise(Space::Unbounded(3), 2), whole = stepwise;
  EXPECT_FALSE(whole.Get(0));
  for (int n = 1; n <= 300; ++n)
    stepwise.Update({z.Rows(0, n), rewards.Rows(0, n), ones.Rows(0, n)});
  whole.Update({z, rewards, ones});
  for (int i = 0; i < 300; ++i) {
    const Vector row(z[i].begin(), z[i].end());
    EXPECT_GE(At(whole, row), rewards(i, 0));
    EXPECT_EQ(At(whole, row), At(stepwise, row));
  }
  for (const Vector& far : std::vector<Vector>{{12, 0, 0}, {-12, 0, 0}, {0, 12, 0}, {0, 0, 4}})
    EXPECT_LT(At(whole, far), -10);
}

}  // namespace
}  // namespace knr
