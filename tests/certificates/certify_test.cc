#include "core/linalg.h"
#include "knr/certificates/certificate.h"
#include "knr/core/threads.h"
#include "knr/envs/closed_loops.h"
#include "knr/envs/runge_kutta.h"
#include "knr/features/maps.h"
#include "testing.h"

namespace knr {
namespace {

using Point = std::array<double, 2>;
using Field = std::function<Point(const Point&)>;

Point Damped(const Point& x) { return {x[1], -2 * x[1] - 9.81 * std::sin(x[0])}; }

struct Recording {
  int count = 600, samples = 200;
  double reach = 2;  // of the starts
  double jitter = 0, noise = 0;
};

std::vector<Path> Simulate(const Field& field, const Recording& how = {}) {
  Random random(1);
  std::vector<Path> paths(how.count);
  for (Path& path : paths) {
    Point x = {random.Uniform(-how.reach, how.reach), random.Uniform(-how.reach, how.reach)};
    for (double time = 0; path.states.rows() < how.samples;) {
      path.states.AppendRow(
          Point{x[0] + how.noise * random.Normal(), x[1] + how.noise * random.Normal()});
      path.times.push_back(time);
      const double step = 0.02 * (1 + how.jitter * random.Uniform(-1, 1));
      x = RungeKutta(x, step, field), time += step;
    }
  }
  return paths;
}

// The share of a grid, where `counts`, on which the true field breaks d/dt value ≤ −rate·value.
// With `sign` as −1 the inequality is a barrier's.
double BrokenShare(const Certificate& found, const Field& field, double reach, double sign,
                   const std::function<bool(const Point&)>& counts) {
  double broken = 0, all = 0;
  for (int i = 0; i < 40 * 40; ++i) {
    const std::div_t cell = std::div(i, 40);
    const Point x = {reach * (cell.quot / 19.5 - 1), reach * (cell.rem / 19.5 - 1)}, f = field(x);
    if (!counts(x)) continue;
    const Vector v = found.Value(Matrix{{x[0], x[1]}, {x[0] + 1e-7 * f[0], x[1] + 1e-7 * f[1]}});
    broken += sign * ((v[1] - v[0]) / 1e-7 + found.claim.rate * v[0]) > 0 ? 1 : 0;
    ++all;
  }
  EXPECT_GT(all, 300);
  return broken / all;
}

TEST(Certify, EachClassHoldsForTheTrueFieldAndIsPositiveByConstruction) {
  const std::vector<Path> paths = Simulate(Damped);
  for (const CertifyOptions& options :
       {CertifyOptions{.function = FunctionClass::kQuadratic},
        {.function = FunctionClass::kPolynomial},
        {.function = FunctionClass::kNetwork},
        {.features = FourierFeatures(Kernel::kGaussian, {3, 6}, 8, 1)}}) {
    const Certificate found = Certify(paths, options);
    SCOPED_TRACE(found.claim.Statement());
    EXPECT_TRUE(found.claim.certified);
    EXPECT_LT(found.claim.error_bound, 0.04);
    EXPECT_EQ(BrokenShare(found, Damped, 1.8, 1, [](const Point&) { return true; }), 0);
    EXPECT_EQ(found.Value(Matrix(1, 2))[0], 0);
    const Matrix far = Random(2).Normal(100, 2, 50);
    for (const double value : found.Value(far)) EXPECT_GT(value, 0);

    const TemporaryFile file;
    found.Save(file.path);
    const Certificate loaded = Certificate::Load(file.path);
    EXPECT_EQ(loaded.Value(far), found.Value(far));
    EXPECT_EQ(loaded.claim.Statement(), found.claim.Statement());
  }
}

// No V falls faster than twice the slowest eigenvalue's real part, and a quadratic reaches that.
TEST(Certify, FindsTheBestRateOfALinearSystemInAnyUnitsAndAboutAnyPoint) {
  std::vector<Path> paths =
      Simulate([](const Point& x) { return Point{x[1], -x[1] - 4 * x[0]}; }, {.count = 2000});
  const double rate = Certify(paths).claim.rate;
  EXPECT_GT(rate, 0.93);
  EXPECT_LT(rate, 1);
  WithThreads(3, [&] { EXPECT_EQ(Certify(paths).claim.rate, rate); });
  for (Path& path : paths) {
    for (int t = 0; t < path.states.rows(); ++t) {
      path.states(t, 0) = 1000 * path.states(t, 0) + 300;
      path.times[t] = 1e6 + 1000 * path.times[t];
    }
  }
  EXPECT_NEAR(
      1000 * Certify(paths, {.function = FunctionClass::kQuadratic, .equilibrium = {300, 0}})
                 .claim.rate,
      rate, 0.02);
}

TEST(Certify, TakesUnevenStepsAndStatesTheBallThatNoiseHides) {
  const Claim uneven = Certify(Simulate(Damped, {.jitter = 0.5})).claim;
  EXPECT_TRUE(uneven.certified && uneven.rate > 0.7 && uneven.radius < 0.01) << uneven.Statement();
  const Certificate noisy = Certify(Simulate(Damped, {.samples = 400, .noise = 1e-3}));
  const Claim& claim = noisy.claim;
  EXPECT_TRUE(claim.certified && claim.error_bound < 0.04) << claim.Statement();
  EXPECT_TRUE(claim.radius > 0.01 && claim.radius < 0.3) << claim.radius;
  EXPECT_LE(BrokenShare(noisy, Damped, 1.8, 1,
                        [&](const Point& x) { return std::hypot(x[0], x[1]) > claim.radius; }),
            claim.error_bound);
}

TEST(Certify, NeverLooksAtTheHoldoutBeforeItHasChosen) {
  std::vector<Path> paths = Simulate(Damped, {.count = 200});
  const Certificate honest = Certify(paths);
  for (const int i : honest.held_out) {
    Matrix& x = paths[i].states;
    for (int t = 0; i % 2 == 0 && t < 100; ++t)
      std::swap_ranges(x[t].begin(), x[t].end(), x[199 - t].begin());
  }
  const Certificate spoiled = Certify(paths);
  EXPECT_EQ(spoiled.Value(Matrix{{1, 1}}), honest.Value(Matrix{{1, 1}}));
  EXPECT_EQ(spoiled.claim.rate, honest.claim.rate);
  EXPECT_FALSE(spoiled.claim.certified);
  for (const int i : honest.held_out) {
    EXPECT_TRUE(i % 2 != 0 || std::ranges::count(spoiled.offenders, i) == 1);
  }
}

TEST(Certify, ARoundedEquilibriumCostsOnlyASmallBall) {
  CertifyOptions options;
  options.equilibrium = {0.002, 0};
  const Claim claim = Certify(Simulate(Damped, {.count = 300, .samples = 600}), options).claim;
  EXPECT_TRUE(claim.certified) << claim.failure;
  EXPECT_GT(claim.radius, 0.002);
  EXPECT_LT(claim.radius, 0.1);
  EXPECT_GT(claim.rate, 0.5);
}

TEST(Certify, ClaimsNothingFalse) {
  const std::map<std::string, Field> fields = {
      {"unstable", [](const Point& x) { return Point{x[1], 0.1 * x[1] - 4 * x[0]}; }},
      {"saddle", [](const Point& x) { return Point{0.02 * x[0], -3 * x[1]}; }},
      {"undamped", [](const Point& x) { return Point{x[1], -4 * x[0]}; }},
      {"two wells",
       [](const Point& x) { return Point{x[1], x[0] - 4 * x[0] * x[0] * x[0] - 2 * x[1]}; }},
      {"limit cycle", [](const Point& x) {
         const double pull = 0.25 - Dot(x, x);
         return Point{pull * x[0] - 3 * x[1], pull * x[1] + 3 * x[0]};
       }}};
  for (const auto& [name, field] : fields) {
    for (const bool discrete : {false, true}) {
      const Certificate found =
          Certify(Simulate(field, {.count = 100, .samples = 400}),
                  {.discrete = discrete,
                   .function = name == "limit cycle" && !discrete ? FunctionClass::kAuto
                                                                  : FunctionClass::kPolynomial});
      EXPECT_FALSE(found.claim.certified) << name << ": " << found.claim.Statement();
      EXPECT_EQ(found.claim.error_bound, 1);
      EXPECT_FALSE(found.offenders.empty()) << name;
    }
  }
  for (const int count : {1, 2, 10}) {
    const Claim claim = Certify(Simulate(Damped, {.count = count})).claim;
    EXPECT_TRUE(!claim.certified && claim.error_bound == 1) << claim.Statement();
  }
}

TEST(Certify, CopiesAndPiecesOfARunCountOnce) {
  const std::vector<Path> runs = Simulate(Damped, {.count = 50});
  const Claim once = Certify(runs).claim;
  EXPECT_NEAR(once.error_bound, 1 - std::pow(0.01, 1.0 / 25), 1e-12);
  std::vector<Path> copies, windows;
  for (int k = 0; k < 20; ++k) {
    for (const Path& run : runs) {
      copies.push_back(run);
      windows.push_back(EvenPath(Matrix(run.states.Rows(5 * k, 105)), 0.02));
    }
  }
  for (const std::vector<Path>& paths : {copies, windows}) {
    const Certificate found = Certify(paths);
    EXPECT_EQ(found.claim.error_bound, once.error_bound);
    EXPECT_NEAR(found.claim.rate, once.rate, 0.1);
    EXPECT_EQ(found.repeats, 950);
  }
  EXPECT_EQ(Certify(copies, {.independent = true}).claim.holdout, 500);
  copies.assign(60, runs[0]);
  for (const Condition condition : {Condition::kLyapunov, Condition::kIncremental}) {
    const Claim claim = Certify(copies, {.condition = condition}).claim;
    EXPECT_TRUE(claim.failure.contains("59 of those given repeat others")) << claim.failure;
  }
}

// The starts with x₀ > 1.9 go to (3, 0). They are 2.5% of all.
TEST(Certify, TheBoundCoversTheStartsOfASecondAttractor) {
  const Field field = [](const Point& x) {
    return Point{-2 * std::tanh(x[0]) * (1 - x[0] / 1.9) * (1 - x[0] / 3) * 4 / (1 + x[0] * x[0]),
                 -2 * x[1]};
  };
  for (const int samples : {200, 500}) {
    const std::vector<Path> paths = Simulate(field, {.count = 1000, .samples = samples});
    for (const bool discrete : {false, true}) {
      const Certificate found = Certify(
          paths, {.discrete = discrete, .function = FunctionClass::kPolynomial, .degree = 2});
      EXPECT_GT(found.claim.error_bound, 0.025) << found.claim.Statement();
      for (const int i : found.held_out) {
        EXPECT_TRUE(paths[i].states(0, 0) < 1.91 || std::ranges::contains(found.offenders, i));
      }
    }
  }
}

TEST(Certify, AQuadraticFailsOnVanDerPolAndAPolynomialPasses) {
  const ClosedLoop loop = ReversedVanDerPol();
  Random random(1);
  std::vector<Path> paths(600);
  for (Path& path : paths) path = EvenPath(loop.draw(random), loop.dt);
  const Certificate found = Certify(paths);
  EXPECT_TRUE(found.tried[0].starts_with("quadratic: fails")) << found.tried[0];
  EXPECT_TRUE(found.claim.certified && found.claim.function.starts_with("polynomial"));
}

// The unit circle attracts, so any larger disc is never left.
TEST(Certify, ABarrierHoldsForTheTrueField) {
  const Field field = [](const Point& x) {
    const double pull = 1 - Dot(x, x);
    return Point{pull * x[0] - x[1], pull * x[1] + x[0]};
  };
  Matrix unsafe;
  for (int i = 0; i < 100; ++i) unsafe.AppendRow(Point{2 * std::cos(i), 2 * std::sin(i)});
  const std::vector<Path> paths = Simulate(field, {.count = 300, .reach = 1});
  for (const FunctionClass function : {FunctionClass::kAuto, FunctionClass::kNetwork}) {
    const Certificate found =
        Certify(paths, {.condition = Condition::kBarrier, .function = function, .unsafe = unsafe});
    EXPECT_TRUE(found.claim.certified) << found.claim.Statement();
    for (const double value : found.Value(unsafe)) EXPECT_LT(value, 0);
    for (const double value : found.Value(Matrix{{0, 0}, {0.9, 0.9}, {-1, 0}})) EXPECT_GT(value, 0);
    EXPECT_EQ(BrokenShare(found, field, 1, -1, [](const Point&) { return true; }), 0);
  }
  const Field outwards = [](const Point& x) { return Point{x[0], x[1]}; };
  EXPECT_FALSE(Certify(Simulate(outwards, {.count = 100, .reach = 1}),
                       {.condition = Condition::kBarrier,
                        .function = FunctionClass::kPolynomial,
                        .unsafe = unsafe})
                   .claim.certified);
  EXPECT_REFUSED(Certify(paths, {.condition = Condition::kBarrier}), "unsafe states");
}

// It contracts, though not in the plain distance, and its equilibrium is not at 0.
TEST(Certify, AnIncrementalCertificateHoldsForTheTrueField) {
  const Field field = [](const Point& x) {
    return Point{-x[0] + 4 * x[1] + 3, -x[1] - 0.5 * std::tanh(x[1]) + 1};
  };
  const std::vector<Path> paths = Simulate(field, {.count = 800});
  for (const FunctionClass function : {FunctionClass::kAuto, FunctionClass::kNetwork}) {
    const Certificate found =
        Certify(paths, {.condition = Condition::kIncremental, .function = function});
    EXPECT_TRUE(found.claim.certified) << found.claim.Statement();
    EXPECT_EQ(found.Value(Matrix{{1, 2, 1, 2}})[0], 0);
    int broken = 0;
    for (int i = 0; i < 6 * 6 * 6 * 6; ++i) {
      Matrix pairs(2, 4);
      for (int j = 0, rest = i; j < 4; ++j, rest /= 6) pairs(0, j) = 0.7 * (rest % 6) - 1.75;
      for (int j = 0; j < 4; ++j)
        pairs(1, j) = pairs(0, j) + 1e-7 * field({pairs(0, j & 2), pairs(0, (j & 2) + 1)})[j % 2];
      const Vector v = found.Value(pairs);
      broken += (v[1] - v[0]) / 1e-7 + found.claim.rate * v[0] > 0 ? 1 : 0;
    }
    EXPECT_LE(broken, function == FunctionClass::kAuto ? 0 : 1296 * found.claim.error_bound);
  }
}

TEST(Certify, NamesWhatIsWrongWithItsTrajectories) {
  std::vector<Path> paths = Simulate(Damped, {.count = 3});
  EXPECT_REFUSED(Certify({}), "no trajectories");
  EXPECT_REFUSED(Certify(paths, {.equilibrium = {0}}), "equilibrium");
  paths[2].times[7] = 0;
  EXPECT_REFUSED(Certify(paths), "trajectory 2 does not increase at row 7");
  paths[1].states(4, 1) = NAN;
  EXPECT_REFUSED(Certify(paths), "trajectory 1 has nan in row 4");
}

}  // namespace
}  // namespace knr
