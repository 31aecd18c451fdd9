// The laws that every planner obeys.
#include <thread>

#include "knr/core/adaptor.h"
#include "knr/core/threads.h"
#include "knr/envs/tasks.h"
#include "knr/planners/trajectory.h"
#include "testing.h"

namespace knr {
namespace {

using PlainCost = std::function<double(const double* x, const double* u)>;

// x' = x + u₀
DynamicsPtr Integrator(int controls = 1) {
  return MakeDynamics(1, controls,
                      [](const auto* x, const auto* u, auto* next) { next[0] = x[0] + u[0]; });
}

class PlannerLaws : public ::testing::TestWithParam<std::string> {
 protected:
  static std::unique_ptr<Planner> Make(const Space& controls, int horizon, int iterations = 60,
                                       int samples = 256) {
    return MakePlanner(controls, {GetParam(), horizon, samples, iterations});
  }

  static Matrix Solve(const Space& controls, const PlainCost& cost, int horizon = 3,
                      int samples = 256) {
    const auto planner = Make(controls, horizon, samples < 10 ? 3000 : 60, samples);
    planner->Plan(*Integrator(controls.size()), *MakeCost(1, controls.size(), cost), Vector{1});
    return Matrix(planner->controls());
  }
};

double NearTarget(const double* /*x*/, const double* u) { return Square(u[0] - 2.2); }

TEST_P(PlannerLaws, AControlWithEqualBoundsStaysPut) {
  const Matrix plan =
      Solve({{0, 0.1}, {5, 0.1}}, [](auto* x, auto* u) { return NearTarget(x, u) + u[1]; });
  EXPECT_LT(MaxDifference(plan.Cols(0, 1), Matrix(3, 1, 2.2)), 0.01);
  EXPECT_EQ(Matrix(plan.Cols(1, 1)), Matrix(3, 1, 0.1));
}

TEST_P(PlannerLaws, BoundsMayBeInfiniteOneSidedOrLopsided) {
  for (const auto& [lower, upper] : std::vector<std::pair<double, double>>{{-kInfinity, kInfinity},
                                                                           {1, kInfinity},
                                                                           {-kInfinity, 4},
                                                                           {0, 5},
                                                                           {2, 3},
                                                                           {-3e38, 3e38}}) {
    EXPECT_LT(MaxDifference(Solve({{lower}, {upper}}, NearTarget), Matrix(3, 1, 2.2)), 0.01)
        << lower << " " << upper;
  }
}

TEST_P(PlannerLaws, ReachesABound) {
  const Matrix plan = Solve({{-0.3}, {0.7}}, NearTarget, 10);
  EXPECT_LT(MaxDifference(plan, Matrix(10, 1, 0.7)), 0.007);
  EXPECT_LE(*std::max_element(plan.values().begin(), plan.values().end()), 0.7);
  EXPECT_LT(MaxDifference(Solve({{-0.3}, {0.7}}, [](auto*, auto* u) { return u[0]; }),
                          Matrix(3, 1, -0.3)),
            0.003);
}

TEST_P(PlannerLaws, CostsThatAreNotFiniteRankWorstAndOutliersChangeNothing) {
  const auto spoilt = [](double bad) {
    return Solve({{0}, {5}}, [bad](auto* x, auto* u) { return u[0] > 3 ? bad : NearTarget(x, u); });
  };
  const Matrix plan = spoilt(1e3);
  EXPECT_LT(MaxDifference(plan, Matrix(3, 1, 2.2)), 0.01);
  for (const double bad : Vector{NAN, kInfinity, -kInfinity, 1e30})
    EXPECT_EQ(spoilt(bad), plan) << bad;
}

TEST_P(PlannerLaws, KeepsTheLastGoodPlanIfNoCostIsFinite) {
  const auto planner = Make({{0}, {5}}, 3);
  planner->Plan(*Integrator(), *MakeCost(1, 1, PlainCost(NearTarget)), Vector{0});
  const Matrix good(planner->controls());
  const CostPtr lost = MakeCost(1, 1, PlainCost([](auto*, auto*) { return NAN; }));
  EXPECT_EQ(planner->Plan(*Integrator(), *lost, Vector{0}).status, PlanStatus::kNoFiniteCost);
  EXPECT_EQ(Matrix(planner->controls()), good);
}

TEST_P(PlannerLaws, TheScaleAndOffsetOfTheCostDoNotMatter) {
  const Task task = Pendulum();
  for (const auto& [scale, offset] : {std::pair{1.0, 0.0}, {1e6, 0.0}, {1e-6, 0.0}, {1.0, 1e4}}) {
    const auto cost = [scale = scale, offset = offset](const auto* x, const auto* u) {
      return scale * (Square(Atan2(x[1], x[0])) + 0.1 * Square(x[2]) + 0.001 * Square(u[0])) +
             offset;
    };
    const Vector start = {std::cos(0.35), std::sin(0.35), 0};
    const auto planner = Make(task.problem.controls, 15);
    planner->Plan(*task.dynamics, *MakeCost<3, 1>(cost), start);
    EXPECT_LT(Simulate(*task.dynamics, *task.problem.cost, start, planner->controls()).cost, 1.50)
        << scale << " " << offset;
  }
}

TEST_P(PlannerLaws, AFlatCostLeavesThePlanAlone) {
  EXPECT_EQ(Solve({{2}, {3.1}}, [](auto*, auto*) { return 7.0; }), Matrix(3, 1, 2.55));
}

TEST_P(PlannerLaws, FindsTheOptimumOfAScalarLinearQuadraticProblem) {
  // Over two steps, u₀² + (1 + u₀)² + u₁² is least at u₀ = −½.
  const auto cost = [](auto* x, auto* u) { return Square(x[0]) + Square(u[0]); };
  for (const int samples : {1, 63, 65, 256}) {
    EXPECT_LT(MaxDifference(Solve({{-2}, {2}}, cost, 2, samples), Matrix{{-0.5}, {0}}), 0.01)
        << samples;
    EXPECT_NEAR(Solve({{0}, {5}}, NearTarget, 1, samples)(0, 0), 2.2, 0.01) << samples;
  }
}

TEST_P(PlannerLaws, TurnsAnAngleTheShortWayThroughItsWrap) {
  const DynamicsPtr dial = MakeDynamics<1, 1>(
      [](const auto* x, const auto* u, auto* next) { next[0] = WrapAngle(x[0] + u[0]); }, {0});
  const auto planner = Make({{-0.1}, {0.1}}, 8);
  const CostPtr cost = QuadraticCost({{1}, {1e-3}, {1}, {-3}, {0}});
  planner->Plan(*dial, *cost, Vector{3});
  EXPECT_NEAR(planner->controls()(0, 0), 0.1, 1e-3);
  EXPECT_NEAR(Simulate(*dial, *cost, Vector{3}, planner->controls()).states(8, 0), -3, 0.01);
}

TEST_P(PlannerLaws, GivesTheSameBitsAfterResetAndOnAnyThreads) {
  const Task task = Pendulum();
  const auto steps = [&](Planner& planner) {
    for (int t = 0; t < 4; ++t)
      planner.Plan(*task.dynamics, *task.problem.cost, Vector{-1, 0, 0.1 * t}, t);
    return Matrix(planner.controls());
  };
  const auto planner = Make(task.problem.controls, 60, 3, 500);
  const Matrix expected = steps(*planner);
  for (const int threads : {1, 2, 7}) {
    planner->Reset();
    WithThreads(threads, [&] { EXPECT_EQ(steps(*planner), expected); });
  }
  planner->Reset(1);
  EXPECT_NE(steps(*planner), expected);
}

TEST_P(PlannerLaws, SwingsUpFromRestAndReportsThePlansCost) {
  const Task task = Pendulum();
  const auto planner = Make(task.problem.controls, 40, 2);
  Vector x = {-1, 0, 0};
  for (int t = 0; t < 150; ++t) {
    const PlanSummary summary = planner->Plan(*task.dynamics, *task.problem.cost, x, t, 150);
    EXPECT_EQ(planner->controls().rows, std::min(40, 150 - t));
    if (GetParam() == "sampling" || GetParam() == "ddp") {  // the others average
      EXPECT_NEAR(summary.cost,
                  Simulate(*task.dynamics, *task.problem.cost, x, planner->controls()).cost, 0.05);
    }
    x = (*task.dynamics)(x, {planner->controls()(0, 0)});
  }
  EXPECT_GT(x[0], 0.99);
}

struct Cliff {
  template <typename T>
  T operator()(const T* x, const T* /*u*/, int time) const {
    return Select(x[0] > 2.5, NAN, 1.0 + 0.01 * time - 0.1 * x[0]);
  }
  template <typename T>
  auto Terminated(const T* x) const {
    return x[0] > 2.5;
  }
};

TEST_P(PlannerLaws, NothingIsPaidAfterTermination) {
  const auto planner = Make({{-1}, {1}}, 10);
  const CostPtr cost = MakeCost<1, 1>(Cliff{});
  planner->Plan(*Integrator(), *cost, Vector{0}, 5);
  EXPECT_NEAR(Simulate(*Integrator(), *cost, Vector{0}, planner->controls(), 5).cost, 3.18 - 0.3,
              0.01);
}

// It has one more state than the cost sees, and must stay on the calling thread.
class WholeBatch final : public Dynamics {
 public:
  WholeBatch() : Dynamics(2, 1) {}
  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch&) const override {
    EXPECT_EQ(std::this_thread::get_id(), thread_);
    Copy(Vector{x[0] + x[1] * u[0], x[1]}, next);
  }
  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override {
    EXPECT_EQ(x.samples, 200);
    Dynamics::StepBatch(x, u, next, scratch);
  }
  Batching batching() const override { return Batching::kWhole; }

 private:
  std::thread::id thread_ = std::this_thread::get_id();
};

TEST_P(PlannerLaws, TakesHiddenStatesAndWholeBatches) {
  const auto planner = Make({{-1}, {1}}, 1, 40, 200);
  planner->Plan(WholeBatch(), *QuadraticCost({{0}, {0}, {1}}), Vector{1, 4});
  EXPECT_NEAR(planner->controls()(0, 0), -0.25, 0.002);
}

TEST_P(PlannerLaws, NamesWhatIsWrong) {
  const CostPtr cost = QuadraticCost({{1}, {1}});
  EXPECT_REFUSED(Make({{0}, {1}}, 3)->Plan(*Integrator(), *cost, Vector{NAN}), "state[0] is nan");
  EXPECT_REFUSED(Make({{0}, {1}}, 3)->Plan(*Integrator(2), *cost, Vector{0}),
                 "take 2 controls, not 1");
  EXPECT_REFUSED(Make({{0}, {1}}, 3, 1, 0), "planner.samples is 0");
  EXPECT_REFUSED(Make({{0}, {1}}, 100'000, 1, 1'000'000), "the limit is 2 GiB");
}

TEST_P(PlannerLaws, KeepsToAFiniteSetOrNamesAPlannerThatDoes) {
  const Space levels = Space::Finite({-1, 0.1, 2.3, 4});
  if (GetParam() == "ddp") {
    EXPECT_REFUSED(Make(levels, 3), "use mppi");
  } else {
    EXPECT_EQ(Solve(levels, NearTarget, 12), Matrix(12, 1, 2.3));
  }
}

INSTANTIATE_TEST_SUITE_P(All, PlannerLaws, ::testing::ValuesIn(PlannerNames()),
                         [](const auto& test) { return test.param; });

TEST(Mppi, TakesAFixedTemperature) {
  const auto solve = [](double temperature) {
    const auto planner =
        MakePlanner({{0}, {5}}, {.horizon = 1, .iterations = 1, .temperature = temperature});
    planner->Plan(*Integrator(), *MakeCost(1, 1, PlainCost(NearTarget)), Vector{0});
    return planner->controls()(0, 0);
  };
  EXPECT_NEAR(solve(0.01), 2.2, 0.1);
  EXPECT_LT(solve(1e9), 1.1);  // the plain mean of candidates around 0
}

}  // namespace
}  // namespace knr
