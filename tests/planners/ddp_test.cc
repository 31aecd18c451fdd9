#include "knr/planners/ddp.h"

#include <rapidcheck.h>

#include "core/linalg.h"
#include "dynamics_laws.h"
#include "knr/core/adaptor.h"
#include "knr/envs/tasks.h"
#include "knr/planners/lqr.h"
#include "knr/planners/trajectory.h"
#include "planners/box_qp.h"

namespace knr {
namespace {

PlannerOptions Alone(int horizon) { return {.horizon = horizon, .iterations = 200, .search = 0}; }

DynamicsPtr Linear(const Matrix& a, const Matrix& b) {
  return MakeDynamics(a.rows(), b.cols(), [a, b]<typename T>(const T* x, const T* u, T* next) {
    for (int i = 0; i < a.rows(); ++i) {
      next[i] = T(0.0);
      for (int j = 0; j < a.cols(); ++j) next[i] += a(i, j) * x[j];
      for (int j = 0; j < b.cols(); ++j) next[i] += b(i, j) * u[j];
    }
  });
}

// The Riccati recursion for Q = I and R = I/2, from the terminal cost I.
Lqr Riccati(const Matrix& a, const Matrix& b, int steps) {
  Lqr lqr{{}, Matrix::Identity(a.rows())};
  for (int t = 0; t < steps; ++t) {
    const Matrix pulled = Times(Transposed(b), lqr.cost_to_go);
    lqr.gain =
        Times(Inverse(Plus(Times(pulled, b), Matrix::Identity(b.cols()), 0.5)), Times(pulled, a));
    const Matrix closed = Plus(a, Times(b, lqr.gain), -1);
    lqr.cost_to_go =
        Plus(Plus(Matrix::Identity(a.rows()), Times(Transposed(lqr.gain), lqr.gain), 0.5),
             Times(Times(Transposed(closed), lqr.cost_to_go), closed));
  }
  return lqr;
}

TEST(Ddp, EqualsRiccatiOnLinearQuadraticProblems) {
  Random random(1);
  for (const auto& [n, m] : {std::pair{1, 1}, {2, 1}, {3, 2}, {4, 2}, {12, 4}, {37, 12}}) {
    const Matrix a = random.Normal(n, n, 1 / std::sqrt(n)), b = random.Normal(n, m),
                 x = random.Normal(n, 1);
    Ddp ddp(Space::Unbounded(m), Alone(15));
    const PlanSummary summary = ddp.Plan(
        *Linear(a, b), *QuadraticCost({Vector(n, 1), Vector(m, 0.5), Vector(n, 1)}), x.values());
    const auto [gain, cost_to_go] = Riccati(a, b, 15);
    EXPECT_EQ(summary.status, PlanStatus::kConverged);
    EXPECT_EQ(summary.iterations, 2);
    EXPECT_NEAR(summary.cost, Times(Times(Transposed(x), cost_to_go), x)(0, 0), 1e-9);
    EXPECT_LT(MaxDifference(Plus(gain, Matrix(ddp.gain(0))), Matrix(m, n)), 1e-9);
    EXPECT_LT(
        MaxDifference(Plus(Times(gain, x), Transposed(ddp.controls().Rows(0, 1))), Matrix(m, 1)),
        1e-9);

    const Lqr endless = SolveLqr(a, b, Matrix::Identity(n), Matrix::Identity(m, 0.5)),
              limit = Riccati(a, b, 500);
    EXPECT_LT(MaxDifference(endless.gain, limit.gain), 1e-9);
    EXPECT_LT(MaxDifference(endless.cost_to_go, limit.cost_to_go), 1e-8);
  }
}

TEST(Lqr, RefusesWhatHasNoSolution) {
  EXPECT_REFUSED(SolveLqr({{2}}, {{0}}, {{1}}, {{1}}), "not stabilisable");
  EXPECT_REFUSED(SolveLqr({{2}}, {{1}}, {{1}}, {{0}}), "r is not positive definite");
  EXPECT_REFUSED(SolveLqr({{2}}, {{1}, {1}}, {{1}}, {{1}}), "b is 2 by 1");
}

// The least ½xᵀHx + gᵀx on [−1, 1]ⁿ, by trying each entry free and on each bound.
Vector BruteForce(const Matrix& h, const Vector& g) {
  const int n = h.rows();
  Vector best;
  double least = kInfinity;
  for (int pattern = 0; pattern < std::pow(3, n); ++pattern) {
    Matrix held(n, 1), free(n, n);
    for (int i = 0, digits = pattern; i < n; ++i, digits /= 3) {
      held(i, 0) = digits % 3 - 1;
      free(i, i) = digits % 3 == 1 ? 1 : 0;
    }
    const Matrix reduced = Plus(Times(Times(free, h), free), Plus(Matrix::Identity(n), free, -1));
    const Matrix x = Plus(
        held, Times(Times(Inverse(reduced), free), Plus(Times(h, held), Matrix(AsColumn(g)))), -1);
    const double value = Dot(x.values(), Times(h, x).values()) / 2 + Dot(x.values(), g);
    if (MaxDifference(x, Matrix(n, 1)) <= 1 && value < least) least = value, best = x.values();
  }
  return best;
}

TEST(BoxQp, EqualsBruteForce) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Random random(seed);
    const int n = 1 + random.Index(5);
    const Matrix root = random.Normal(n, n),
                 h = Plus(Times(root, Transposed(root)), Matrix::Identity(n), 0.01);
    const Vector g = random.Normal(1, n, 2).values();
    Vector x = random.Normal(1, n).values();
    RC_ASSERT(BoxQp(n).Solve(h, g, Vector(n, -1), Vector(n, 1), x));
    RC_ASSERT(MaxDifference(x, BruteForce(h, g)) < 1e-9);
  }));
}

TEST(Ddp, EqualsBruteForceWithActiveBoundsAndACostOfTheNextState) {
  const DynamicsPtr dynamics = Linear({{1, 0.4}, {0, 1}}, {{0.1}, {0.5}});
  const CostPtr cost = MakeCost<2, 1>([](const auto* x, const auto* u, const auto* next) {
    return Square(next[0]) + 0.1 * Square(next[1] - 0.5 * x[0]) + 0.05 * Square(u[0] + next[0]);
  });
  const Vector start = {1.5, 0}, zero(6);
  // The total is quadratic in the controls, so differences of any length give it exactly.
  const auto total = [&](const Vector& u) {
    return Vector{Simulate(*dynamics, *cost, start, AsColumn(u)).cost};
  };
  const auto gradient = [&](const Vector& u) { return Slopes(total, u, 1).values(); };
  const Vector expected = BruteForce(Slopes(gradient, zero, 1), gradient(zero));
  EXPECT_EQ(expected[0], -1);
  EXPECT_LT(std::abs(expected[2]), 1);

  Ddp ddp({{-1}, {1}}, Alone(6));
  ddp.SetControls(Matrix{{50}});  // outside the bounds
  EXPECT_EQ(ddp.Plan(*dynamics, *cost, start).status, PlanStatus::kConverged);
  EXPECT_LT(MaxDifference(ddp.controls(), AsColumn(expected)), 1e-7);
  EXPECT_EQ(Matrix(ddp.gain(0)), Matrix(1, 2));
  EXPECT_EQ(Matrix(ddp.states()), Simulate(*dynamics, *cost, start, ddp.controls()).states);

  // The costates give the same gradient.
  const Matrix costates =
      Costates(*dynamics, *cost, Simulate(*dynamics, *cost, start, AsColumn(zero)));
  for (int t = 0; t < 6; ++t)
    EXPECT_NEAR(0.1 * costates(t, 0) + 0.5 * costates(t, 1) + 0.15, gradient(zero)[t], 1e-9);
}

TEST(Ddp, ReachesTheUnicyclesKnownOptimum) {
  const Task task = Unicycle();
  for (const auto& [steps, optimum] : {std::pair{20, 249.560898}, {200, 250.104608}}) {
    for (const bool second_order : {false, true}) {
      PlannerOptions options = Alone(steps);
      options.second_order = second_order;
      const PlanSummary summary = Ddp(task.problem.controls, options)
                                      .Plan(*task.dynamics, *task.problem.cost, Vector{-1, -1, 1});
      EXPECT_EQ(summary.status, PlanStatus::kConverged);
      EXPECT_NEAR(summary.cost, optimum, 1e-6);
    }
  }
}

TEST(Ddp, RegularisesAnIndefiniteProblem) {
  const CostPtr wells =
      MakeCost<1, 1>([](const auto*, const auto* u) { return Square(Square(u[0]) - 1.0); });
  for (const bool second_order : {false, true}) {
    Ddp ddp(Space::Unbounded(1),
            {.horizon = 3, .iterations = 100, .search = 0, .second_order = second_order});
    ddp.SetControls(Matrix{{0.01}});
    EXPECT_EQ(ddp.Plan(*Linear({{1}}, {{1}}), *wells, Vector{0}).status, PlanStatus::kConverged);
    EXPECT_LT(MaxDifference(ddp.controls(), Matrix(3, 1, 1)), 1e-6);
  }
}

TEST(Ddp, SaysSoIfTheFirstGuessDiverges) {
  Ddp ddp({{-1}, {1}}, Alone(200));
  EXPECT_EQ(ddp.Plan(*Linear({{100}}, {{1}}), *QuadraticCost({{1}, {1}}), Vector{1}).status,
            PlanStatus::kNoFiniteCost);
  EXPECT_EQ(Matrix(ddp.controls()), Matrix(200, 1));
}

}  // namespace
}  // namespace knr
