#include "core/linalg.h"
#include "knr/adaptive/adaptive_controller.h"
#include "knr/core/random.h"
#include "knr/features/maps.h"
#include "testing.h"

namespace knr {
namespace {

constexpr Law kLaws[] = {Law::kGradient, Law::kNewton, Law::kRls, Law::kVelocityGradient};

// x' = 0.9x + B(u − αz) + noise, with two controls and z random. B changes with time if `varies`.
struct Machine {
  Matrix alpha = {{1, -2, 0.5}, {0, 1, 3}};
  double unit = 1;  // of the state
  double feature_unit = 1;
  double noise = 0.001;
  double most = kInfinity;  // that the actuator gives
  bool varies = false;
  Random random{1};
  Matrix x = Matrix(2, 1), zs = {}, mismatches = {};

  Matrix B(double t) const { return {{0.1 * unit, 0.05 * unit * std::sin(t)}, {0, 0.2 * unit}}; }

  AdaptiveProblem Problem() const { return {IdentityFeatures(3), Space::Unbounded(2), B(0)}; }

  // Returns ‖x'‖² in the first unit.
  double Step(AdaptiveController& controller, double excitation = 1) {
    const Matrix b = B(varies ? random.Uniform(0, 7) : 0), z = random.Normal(3, 1, excitation);
    Matrix u(AsColumn(controller.Act(Plus(Matrix(3, 1), z, feature_unit).values())));
    for (double& entry : u.mutable_values()) entry = std::clamp(entry, -most, most);
    const Matrix predicted = Plus(Times(b, u), x, 0.9),
                 mismatch = Plus(Times(alpha, z), random.Normal(2, 1, noise));
    x = Plus(predicted, Times(b, mismatch), -1);
    if (zs.rows() < 1000) zs.AppendRow(z.values()), mismatches.AppendRow(mismatch.values());
    controller.Observe({x.values(), predicted.values(), varies ? b.ref() : ConstMatrixRef(),
                        x.values(), u.values()});
    return Dot(x.values(), x.values()) / Square(unit);
  }

  // The mean over the last tenth.
  double Run(AdaptiveController& controller, int steps = 3000) {
    double sum = 0;
    for (int t = 0; t < steps; ++t)
      sum += Step(controller) * (10 * t >= 9 * steps ? 10.0 / steps : 0);
    return sum;
  }
};

TEST(AdaptiveLaws, FindTheWeightsInAnyUnitsAndUnderAVaryingInput) {
  AdaptiveController idle(Machine().Problem(), {.law = Law::kNone});
  const double without = Machine().Run(idle);
  for (const Law law : kLaws) {
    for (Machine machine :
         {Machine{}, Machine{.unit = 1e3}, Machine{.unit = 1e-3, .feature_unit = 1e-3},
          Machine{.feature_unit = 1e3}, Machine{.varies = true}}) {
      SCOPED_TRACE(::testing::Message()
                   << static_cast<int>(law) << " " << machine.unit << " " << machine.feature_unit);
      AdaptiveController controller(machine.Problem(), {.law = law});
      EXPECT_LT(machine.Run(controller), 1e-3 * without);
      EXPECT_LT(MaxDifference(Plus(Matrix(2, 3), controller.weights(), machine.feature_unit),
                              machine.alpha),
                0.05);
    }
  }
}

TEST(Rls, IsBatchRidgeRegression) {
  Machine machine{.noise = 0.5};
  AdaptiveController controller(machine.Problem(), {.ridge = 0.7});
  machine.Run(controller, 50);
  const Matrix gram = Plus(Times(Transposed(machine.zs), machine.zs), Matrix::Identity(3), 0.7);
  const Matrix batch = Times(Times(Transposed(machine.mismatches), machine.zs), Inverse(gram));
  EXPECT_LT(MaxDifference(controller.weights(), batch), 1e-9);
}

// With B = 1 and no weights yet, the error of a step is −y, and its gradient −y·z.
TEST(AdaptiveLaws, TakeTheStepsOfTheirFormulas) {
  const auto first_step = [](const AdaptiveOptions& options) {
    AdaptiveController controller({IdentityFeatures(2), Space::Unbounded(1), {{1}}}, options);
    controller.Act(Vector{3, 4});
    controller.Observe({Vector{-2}, Vector{0}, {}, Vector{-5}});
    return controller.weights().values();
  };
  EXPECT_LT(MaxDifference(first_step({.law = Law::kGradient, .step = 0.1}), Vector{0.6, 0.8}),
            1e-9);
  EXPECT_LT(MaxDifference(first_step({.law = Law::kVelocityGradient, .step = 0.1}), Vector{1.5, 2}),
            1e-9);
  EXPECT_LT(
      MaxDifference(first_step({.law = Law::kNewton, .step = 3, .ridge = 20}), Vector{0.15, 0.2}),
      1e-9);
  EXPECT_LT(MaxDifference(first_step({.law = Law::kGradient, .step = 0.1, .radius = 0.5}),
                          Vector{0.3, 0.4}),
            1e-9);
}

TEST(BallProjection, IsTheOptimumOfASearchOverTheCircle) {
  Random random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const Matrix r = {{std::exp(2 * random.Normal()), random.Normal()},
                      {0, std::exp(2 * random.Normal())}};
    const Matrix outside = Plus(random.Normal(1, 2), Matrix{{5, 0}});
    const auto distance = [&](double a, double b) {
      const Vector d = Times(r, Matrix{{a - outside(0, 0)}, {b - outside(0, 1)}}).values();
      return Dot(d, d);
    };
    double least = kInfinity;
    for (int i = 0; i < 20'000; ++i)
      least = std::min(least, distance(std::cos(i * kPi / 1e4), std::sin(i * kPi / 1e4)));
    Matrix alpha = outside;
    EXPECT_TRUE(BallProjection(1, 2).Project(r, 1, alpha));
    EXPECT_NEAR(Dot(alpha[0], alpha[0]), 1, 1e-9);
    EXPECT_LE(distance(alpha(0, 0), alpha(0, 1)), least * (1 + 1e-8));
    EXPECT_FALSE(BallProjection(1, 2).Project(r, 1.1, alpha));
  }
}

TEST(AdaptiveLaws, KeepToTheirBallAndTheirBounds) {
  for (const Law law : kLaws) {
    Machine machine;
    AdaptiveProblem problem = machine.Problem();
    problem.controls = {{-1, 0}, {2, 0.5}};
    AdaptiveController controller(problem, {.law = law, .radius = 2});
    for (int t = 0; t < 300; ++t) {
      machine.Step(controller);
      ASSERT_LE(Dot(controller.weights().values(), controller.weights().values()), 4 + 1e-8);
    }
    EXPECT_EQ(controller.Act(Vector(3), Vector{9, -9})[0], 2);
    EXPECT_EQ(controller.Act(Vector(3), Vector{9, -9})[1], 0);
  }
}

TEST(AdaptiveLaws, DoNotWindUpWhenTheActuatorSaturates) {
  for (const Law law : kLaws) {
    Machine machine{.most = 1.5};
    AdaptiveController controller(machine.Problem(), {.law = law});
    machine.Run(controller, 20'000);
    // Only velocity-gradient has no measure of the weights' error.
    EXPECT_LT(MaxDifference(controller.weights(), machine.alpha),
              law == Law::kVelocityGradient ? 6 : 0.02);
  }
}

TEST(AdaptiveLaws, WithForgettingOutlastAMillionQuietStepsAndFollowAChange) {
  for (const Law law : kLaws) {
    SCOPED_TRACE(static_cast<int>(law));
    Machine machine;
    AdaptiveController controller(machine.Problem(), {.law = law, .forgetting = 0.99});
    machine.Run(controller, 500);
    for (int t = 0; t < 1'000'000; ++t) {
      const Vector next = {machine.random.Normal() * 1e-4, 0};
      controller.Act(std::array{1e-9, 0.0, 0.0});
      controller.Observe({next, std::array{0.0, 0.0}, {}, next});
    }
    EXPECT_LT(MaxDifference(controller.weights(), Matrix(2, 3)), 4);
    machine.alpha(0, 0) = -3;
    double worst = 0;
    for (int t = 0; t < 1500; ++t) worst = std::max(worst, machine.Step(controller));
    EXPECT_LT(worst, 100);  // about what it comes to with no adaptation
    EXPECT_LT(MaxDifference(controller.weights(), machine.alpha), 0.1);
  }
}

TEST(AdaptiveLaws, RefuseABadMeasurementAndGoOnAsIfSavedAndLoaded) {
  for (const Law law : kLaws) {
    Machine machine;
    AdaptiveController controller(machine.Problem(), {.law = law, .radius = 3, .forgetting = 0.99});
    machine.Run(controller, 20);
    const TemporaryFile file;
    controller.Save(file.path);
    AdaptiveController loaded = AdaptiveController::Load(file.path);

    const Vector good = {1, 2}, bad = {1, NAN};
    EXPECT_REFUSED(controller.Observe({good, good, {}, good}), "follow an Act");
    EXPECT_REFUSED(controller.Act(Vector{0, 0, NAN}), "z[2] is nan");
    controller.Act(Vector{50, 0, 0});
    EXPECT_REFUSED(controller.Observe({bad, good, {}, good}), "next state[1] is nan");
    EXPECT_REFUSED(controller.Observe({good, bad, {}, good}), "predicted state[1] is nan");
    EXPECT_REFUSED(controller.Observe({good, good, Matrix(2, 2, NAN), good}), "input matrix");
    EXPECT_REFUSED(controller.Observe({good, good, {}, good, bad}), "applied control[1]");
    EXPECT_REFUSED(controller.Observe({Vector{1}, good, {}, good}), "1 entries, not 2");

    Machine twin = machine;
    machine.Run(controller, 20);
    twin.Run(loaded, 20);
    EXPECT_EQ(loaded.weights(), controller.weights());
  }
}

// x' = x + 0.4u − 1, where B is believed to be 1.
TEST(Rls, LearnsAWrongGain) {
  AdaptiveController controller({LinearFeatures(1), Space::Unbounded(1), {{1}}, false, true});
  Random random(1);
  double x = 0, error = 0;
  for (int t = 0; t < 2000; ++t) {
    const double goal = random.Normal(), u = controller.Act(Vector{x}, Vector{goal - x})[0];
    const double predicted = x + u;
    x += 0.4 * u - 1;
    controller.Observe({Vector{x}, Vector{predicted}});
    error = std::abs(x - goal);
  }
  EXPECT_LT(error, 0.01);
}

}  // namespace
}  // namespace knr
