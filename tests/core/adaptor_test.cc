#include "knr/core/adaptor.h"

#include "dynamics_laws.h"
#include "knr/core/random.h"

namespace knr {
namespace {

TEST(Adaptor, OneFormulaServesEveryScalar) {
  // Eleven inputs need two chunks of Jets.
  const auto formula = [](const auto* x, const auto* u, auto* next) {
    for (int i = 0; i < 9; ++i)
      next[i] = sin(x[i]) * x[(i + 1) % 9] + Select(u[0] > 0.0, u[1], 0.5) * Abs(x[i]);
  };
  const auto plain = [&](const double* x, const double* u, double* next) { formula(x, u, next); };
  Random random(1);
  const Matrix x = random.Normal(65, 9), u = random.Normal(65, 2);
  for (const DynamicsPtr& dynamics : {MakeDynamics<9, 2>(formula), MakeDynamics(9, 2, plain)}) {
    EXPECT_LT(MaxDifference(BatchErrors(*dynamics, x, u), Vector(9)), 3e-6);
    for (int k = 0; k < 5; ++k) EXPECT_LT(JacobianError(*dynamics, RowOf(x, k), RowOf(u, k)), 1e-8);
    EXPECT_REFUSED((*dynamics)({1, 2}, {0, 0}), "x has 2 entries, not 9");
  }
}

TEST(Adaptor, DifferencesSeeNoJumpWhereAnAngleWraps) {
  const auto turn = [](const double* x, const double* u, double* next) {
    next[0] = WrapAngle(x[0] + u[0]);
  };
  Scratch scratch;
  Matrix jacobian(1, 2);
  MakeDynamics<1, 1>(turn, {0})->Linearize(Vector{kPi - 0.5}, Vector{0.5}, jacobian, scratch);
  EXPECT_LT(MaxDifference(jacobian, Matrix{{1, 1}}), 1e-8);
}

struct WholeCost {
  template <typename T>
  T operator()(const T* x, const T* u, const T* next, int time) const {
    return sin(x[0] * next[1]) + 1.0 * time * u[0] * next[0];
  }
  template <typename T>
  T Terminal(const T* x) const {
    return exp(0.3 * x[0] * x[1]);
  }
  template <typename T>
  auto Terminated(const T* x) const {
    return x[0] > 1.0;
  }
};

TEST(Adaptor, CostsOfEveryFormAreConsistent) {
  Random random(2);
  const CostPtr whole = MakeCost<2, 1>(WholeCost{});
  EXPECT_TRUE(whole->uses().next && whole->uses().terminal && whole->uses().termination);
  ExpectConsistent(*whole, random.Normal(65, 5));
  for (const CostPtr& cost :
       {MakeCost<2, 1>([](const auto* x, const auto* u) { return x[0] * x[1] * cos(u[0]); }),
        MakeCost<2, 1>(
            [](const auto* x, const auto*, int time) { return Square(x[0] - 1.0 * time); }),
        MakeCost(2, 1, [](const double* x, const double* u) { return std::sin(x[0] * u[0]); }),
        QuadraticCost({{1, 2}, {3}, {4, 5}, {3, -1}, {0}})}) {
    EXPECT_FALSE(cost->uses().next || cost->uses().termination);
    ExpectConsistent(*cost, random.Normal(65, 3));
  }
}

TEST(QuadraticCost, MeasuresAnglesTheShortWay) {
  Scratch scratch;
  const CostPtr cost = QuadraticCost({{2}, {3}, {}, {kPi - 0.1}, {0}});
  EXPECT_NEAR(cost->Running({Vector{-kPi + 0.1}, Vector{2}, {}}, scratch), 2 * 0.04 + 12, 1e-12);
  EXPECT_REFUSED(QuadraticCost({{1, 1}, {1}, {}, {0}}), "goal has 1 entries, not 2");
}

}  // namespace
}  // namespace knr
