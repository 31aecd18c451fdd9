#include "knr/model/simulation_lemma.h"

#include "knr/core/adaptor.h"
#include "testing.h"

namespace knr {
namespace {

TEST(SimulationLemma, GivesTheExactCases) {
  const auto constant = [](double w) {
    return MakeDynamics<1, 0>([w](const double*, const double*, double* next) { next[0] = w; });
  };
  const Policy none = [](ConstVectorRef, int) { return Vector{}; };
  const Matrix cases = {// W, σ, left, V, right
                        {0.5, 1, 0.75, 10, 3.1623},
                        {0, 0.1, 1, 1.0603, 2.0594},
                        {5, 1, -24, 10, 6.3246}};
  for (int i = 0; i < cases.rows(); ++i) {
    const auto [left, second_moment, right] =
        SimulationLemma(*constant(1), *constant(cases(i, 0)), *QuadraticCost({{1}, {}}), none, {0},
                        {.horizon = 2, .noise = cases(i, 1), .samples = 200'000});
    EXPECT_NEAR(left / cases(i, 2), 1, 0.01);
    EXPECT_NEAR(second_moment / cases(i, 3), 1, 0.025);
    EXPECT_NEAR(right / cases(i, 4), 1, 0.013);
  }
  EXPECT_REFUSED(
      SimulationLemma(*constant(1), *constant(0), *QuadraticCost({{-1}, {}}), none, {1}, {}),
      "not negative");
}

}  // namespace
}  // namespace knr
