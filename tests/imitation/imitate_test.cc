#include "knr/imitation/imitate.h"

#include <atomic>

#include "core/linalg.h"
#include "knr/core/adaptor.h"
#include "knr/core/threads.h"
#include "knr/features/maps.h"
#include "knr/imitation/gain_stability.h"
#include "testing.h"

namespace knr {
namespace {

constexpr Method kMethods[] = {Method::kBc, Method::kSmile, Method::kDagger, Method::kCmile,
                               Method::kCmileAgg};

double Advice(ConstVectorRef x) {
  return std::clamp(-2 * std::sin(x[0]) - 2 * x[0] - 2 * x[1], -4.0, 4.0);
}

// A spring that pushes outwards.
ImitationProblem Spring(std::atomic<int>& calls) {
  const auto step = [](const auto* x, const auto* u, auto* next) {
    next[0] = x[0] + 0.1 * x[1];
    next[1] = x[1] + 0.1 * (2.0 * sin(x[0]) + u[0]);
  };
  return {Space::Unbounded(2),
          {{-4}, {4}},
          MakeDynamics<2, 1>(step),
          StatelessExpert([&calls](ConstVectorRef x, VectorRef u) { u[0] = Advice(x), ++calls; }),
          30};
}

double MeanError(const LearnedPolicy& policy) {
  const Matrix x = Random(9).Normal(200, 2, 0.4), u = policy(x);
  double sum = 0;
  for (int i = 0; i < x.rows(); ++i) sum += std::abs(u(i, 0) - Advice(x[i]));
  return sum / x.rows();
}

TEST(Imitate, EveryMethodGivesAPolicyThatStandsAlone) {
  for (const FeaturePtr& features :
       {FeaturePtr(), FourierFeatures(Kernel::kGaussian, {1, 1}, 60, 1)}) {
    for (const Method method : kMethods) {
      SCOPED_TRACE(static_cast<int>(method));
      std::atomic<int> calls = 0;
      const LearnedPolicy policy = Imitate(Spring(calls), Random(1).Normal(120, 2, 0.7),
                                           {.method = method,
                                            .rounds = 3,
                                            .width = 16,
                                            .steps = 2000,
                                            .ridge = 1e-6,
                                            .features = features});
      EXPECT_EQ(calls, 120 * 30 + 1);  // and once at the origin
      EXPECT_LT(MeanError(policy), 0.05);
      EXPECT_NEAR(policy(Matrix(1, 2))(0, 0), 0, 1e-10);
      EXPECT_EQ(calls, 120 * 30 + 1);

      const TemporaryFile file;
      policy.Save(file.path);
      const Matrix far = Random(2).Normal(50, 2, 5), u = LearnedPolicy::Load(file.path)(far);
      EXPECT_EQ(u, policy(far));
      EXPECT_LE(MaxDifference(u, Matrix(50, 1)), 4);
    }
  }
}

// Round k of E has the weight α(1 − α)^(E − 1 − k)/(1 − (1 − α)^E), and the expert none.
TEST(Imitate, TheMixtureHasItsClosedForm) {
  for (const Method method : {Method::kSmile, Method::kCmile, Method::kCmileAgg}) {
    std::atomic<int> calls = 0;
    const LearnedPolicy policy = Imitate(Spring(calls), Random(1).Normal(10, 2),
                                         {.method = method,
                                          .rounds = 5,
                                          .mixing = 0.3,
                                          .width = 4,
                                          .steps = 50,
                                          .trust = 0.01,
                                          .compress = false});
    ASSERT_EQ(policy.members().size(), 5);
    const Matrix x = {{0.2, -0.1}};
    Scratch scratch;
    Scratch::Frame frame(scratch);
    double sum = 0;
    for (int k = 0; k < 5; ++k) {
      const auto& [weight, network] = policy.members()[k];
      EXPECT_NEAR(weight, 0.3 * std::pow(0.7, 4 - k) / (1 - std::pow(0.7, 5)), 1e-15);
      sum += weight * network.Evaluate((*policy.inputs())(x), frame)(0, 0);
      if (k == 0 || method == Method::kSmile) continue;
      // All but the last bias, which is then set to make π(0) = 0.
      const Vector& last = policy.members()[k - 1].network.parameters();
      EXPECT_LE(SquaredDistance(ConstVectorRef(last).first(last.size() - 1), network.parameters()),
                1.0001e-4 * Dot(last, last));
    }
    EXPECT_NEAR(policy(x)(0, 0), policy.scale()[0] * sum, 1e-12);
  }
}

TEST(Imitate, GivesTheSameBitsOnAnyThreads) {
  const auto learn = [](int threads) {
    std::atomic<int> calls = 0;
    Matrix u;
    WithThreads(threads, [&] {
      u = Imitate(Spring(calls), Random(1).Normal(20, 2),
                  {.rounds = 3, .steps = 100})(Matrix{{1, 1}});
    });
    return u;
  };
  EXPECT_EQ(learn(1), learn(7));
}

// A linear policy cannot follow this expert, and its best fit is unstable where the expert is not.
TEST(Imitate, TheStabilityPenaltyMakesTheLoopContract) {
  const ImitationProblem problem = {
      Space::Unbounded(1), Space::Unbounded(1),
      MakeDynamics<1, 1>([](const auto* x, const auto* u, auto* next) {
        next[0] = x[0] + 0.5 * sin(x[0]) + u[0];
      }),
      StatelessExpert(
          [](ConstVectorRef x, VectorRef u) { u[0] = -0.5 * std::sin(x[0]) - 0.1 * x[0]; }),
      8};
  const auto slope_at_origin = [&](double stability, bool given) {
    ImitateOptions options{.method = Method::kCmileAgg,
                           .rounds = 3,
                           .layers = 0,
                           .steps = 1500,
                           .trust = 10,
                           .stability = stability};
    if (given) {
      options.lyapunov = [](ConstMatrixRef pairs) {
        Vector v(pairs.rows);
        for (int i = 0; i < pairs.rows; ++i) v[i] = Square(pairs(i, 0) - pairs(i, 1));
        return v;
      };
    }
    return 1.5 + Imitate(problem, Random(1).Normal(60, 1, 4), options)(Matrix{{1}})(0, 0);
  };
  EXPECT_GT(slope_at_origin(0, false), 1.15);
  EXPECT_LT(slope_at_origin(10, false), 1.05);
  EXPECT_LT(slope_at_origin(10, true), 1.05);
}

TEST(Clone, NeedsNoExpertAndTakesAnyUnits) {
  Matrix x = Random(1).Normal(2000, 2, 0.5), u(2000, 1);
  for (int i = 0; i < x.rows(); ++i) {
    u(i, 0) = 1e-4 * Advice(x[i]);
    x(i, 0) = 1e6 + 1e4 * x(i, 0);
  }
  const Space in = Space::Unbounded(2), out = Space::Unbounded(1);
  const LearnedPolicy policy = Clone(in, out, x, u, {.method = Method::kBc, .width = 16});
  EXPECT_NEAR(1e4 * policy(Matrix{{1e6 + 3e3, 0.2}})(0, 0), Advice(Vector{0.3, 0.2}), 0.01);
  EXPECT_REFUSED(Clone(in, out, x, u, {.method = Method::kDagger}), "must ask the expert");
  EXPECT_REFUSED(policy(Matrix{{NAN, 0}}), "nan");
}

ImitationProblem Scalar(const std::function<double(double, double)>& step) {
  return {Space::Unbounded(1), Space::Unbounded(1),
          MakeDynamics(1, 1,
                       [step](const double* x, const double* u, double* next) {
                         next[0] = step(x[0], u[0]);
                       }),
          StatelessExpert([](ConstVectorRef, VectorRef u) { u[0] = 0; }), 200};
}

TEST(GainStability, IsExactForALinearLoopAndWithinTheTheoremForAFlatOne) {
  const Matrix starts = Random(1).Normal(200, 1);
  const GainStability linear = EstimateGainStability(
      Scalar([](double x, double u) { return 0.8 * x + 3 * u; }), starts, 0.1);
  EXPECT_NEAR(linear.zeta, 5, 1e-6);
  EXPECT_NEAR(linear.gamma, 15, 1e-6);
  EXPECT_NEAR(linear.MeanGap(Vector(200, 0.01)), 0.15, 1e-6);  // where a constant error leads

  for (const double p : {1.0, 3.0}) {
    constexpr double kEta = 0.4;
    const auto step = [p](double x, double u) {
      return x - kEta * x * (1 - 1 / (1 + std::pow(std::abs(x), p))) + kEta * u;
    };
    const GainStability found = EstimateGainStability(Scalar(step), starts, 0.5, {.a1 = 1 + p});
    EXPECT_TRUE(found.zeta > 1 && found.zeta < std::pow(2, 2 + p) / kEta) << found.zeta;
    EXPECT_TRUE(found.gamma > kEta && found.gamma < std::pow(2, 2 + p)) << found.gamma;
    double gap = 0;
    for (int t = 0; t < 200; ++t) gap = step(gap, 0.001);
    EXPECT_LT(gap, found.LargestGap(Vector(200, 0.001)));
  }
}

}  // namespace
}  // namespace knr
