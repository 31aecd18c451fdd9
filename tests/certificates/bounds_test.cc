#include "knr/certificates/bounds.h"

#include "knr/certificates/certificate.h"
#include "knr/core/random.h"
#include "testing.h"

namespace knr {
namespace {

TEST(Bounds, HaveTheirKnownValues) {
  for (const auto& [found, known] : {std::pair{ChernoffBound(0, 100, 0.01), 0.0450074},
                                     {ChernoffBound(3, 1000, 0.01), 0.0116334},
                                     {ChernoffBound(50, 1000, 0.05), 0.0686847},
                                     {ConvexProgramBound(3, 1000, 0.01), 0.00837907},
                                     {ConvexProgramBound(55, 50'000, 0.01), 0.00147385},
                                     {ConvexProgramBound(136, 1'000'000, 1e-6), 0.000198788},
                                     {FailingRadius(0.01, 16, 2), 0.225676},
                                     {FailingRadius(0.001, 65'536, 16), 1.42167}}) {
    EXPECT_NEAR(found, known, 0.5 * std::pow(10, std::floor(std::log10(known)) - 5));
  }
  EXPECT_DOUBLE_EQ(DeterministicRadius({2, 3, 5, 0.1}, 1, 0.4), 1);
  EXPECT_REFUSED(BinomialBound(3, 2, 0.1), "3 violations in 2");
  EXPECT_REFUSED(BinomialBound(0, 2, 0), "delta");
}

TEST(Claim, IsRoundedTheWayThatClaimsLess) {
  const Claim claim{.certified = true,
                    .error_bound = 0.00451,
                    .confidence = 0.99,
                    .rate = 0.12699,
                    .radius = 0.1001,
                    .function = ""};
  EXPECT_NE(
      claim.Statement().find(
          "0.46% of starts drawn like these break dV/dt ≤ −0.126·V at any sample more than 0.101"),
      std::string::npos);
}

TEST(BinomialBound, LeavesExactlyDeltaInTheTail) {
  for (const int violations : {0, 1, 7, 39}) {
    const double p = BinomialBound(violations, 40, 0.05);
    double tail = 0, term = std::pow(1 - p, 40);
    for (int i = 0; i <= violations; ++i) tail += term, term *= p / (1 - p) * (40 - i) / (i + 1);
    EXPECT_NEAR(tail, 0.05, 1e-10);
    EXPECT_LE(p, ChernoffBound(violations, 40, 0.05) + 1e-15);
  }
  EXPECT_EQ(BinomialBound(0, 0, 0.01), 1);
}

// x' = ax, with a uniform on [0.3, 0.8] for each trajectory. Every V is a multiple of x², so the
// claimed ρ is broken with the known chance that a² > ρ.
TEST(Certify, ItsBoundFailsNoMoreOftenThanItsConfidenceAllows) {
  int failures = 0, broken = 0;
  for (int experiment = 0; experiment < 500; ++experiment) {
    Random random(experiment);
    std::vector<Path> paths(60);
    for (Path& path : paths) {
      const double x = random.Normal(), a = random.Uniform(0.3, 0.8);
      path = EvenPath(Matrix{{x}, {a * x}, {a * a * x}}, 1);
    }
    const Claim claim = Certify(paths, {.discrete = true,
                                        .function = FunctionClass::kQuadratic,
                                        .outliers = 0.2,
                                        .confidence = 0.8,
                                        .holdout = 0.2,
                                        .most_error = 1,
                                        .most_floor = 0})
                            .claim;
    const double chance = (0.8 - std::sqrt(claim.rate)) / 0.5;
    broken += claim.certified && chance > 0.01 ? 1 : 0;
    failures += chance > claim.error_bound ? 1 : 0;
  }
  EXPECT_GT(broken, 250);
  EXPECT_GT(failures, 0);
  EXPECT_LE(failures, 100);
}

}  // namespace
}  // namespace knr
