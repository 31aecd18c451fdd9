#include "knr/model/posterior.h"

#include "core/linalg.h"
#include "knr/core/scalar.h"
#include "knr/features/maps.h"
#include "knr/model/confidence_ball.h"
#include "testing.h"

namespace knr {
namespace {

TEST(Posterior, RowsAndBlocksGiveTheClosedForm) {
  constexpr int kRows = 90, kFeatures = 37;
  constexpr double kRidge = 0.3;
  Random random(1);
  const Matrix phi = random.Normal(kRows, kFeatures), y = random.Normal(kRows, 2),
               query = random.Normal(1, kFeatures);
  double log_determinant = 0, trace = 0, log_evidence = 0;
  const Matrix inverse = Inverse(
      Plus(Times(Transposed(phi), phi), Matrix::Identity(kFeatures), kRidge), &log_determinant);
  for (int f = 0; f < kFeatures; ++f) trace += inverse(f, f);
  const Vector noise = {0.5, 2};
  for (int j = 0; j < 2; ++j) {  // y is Gaussian, with the covariance σ²(I + ΦΦᵀ/λ)
    double log_volume = kRows * std::log(2 * kPi * Square(noise[j]));
    const Matrix precision = Inverse(
        Plus(Matrix::Identity(kRows), Times(phi, Transposed(phi)), 1 / kRidge), &log_volume);
    log_evidence -=
        (log_volume + Times(Times(Transposed(y), precision), y)(j, j) / Square(noise[j])) / 2;
  }

  OnEachInstructionSet([&] {
    for (const int block : {1, 30, kRows}) {
      Posterior posterior(kFeatures, kRidge, noise);
      for (int i = 0; i < kRows; i += block)
        posterior.AddRows(phi.Rows(i, block), y.Rows(i, block));
      EXPECT_EQ(posterior.count(), kRows);
      EXPECT_LT(MaxDifference(posterior.Mean(), Times(Times(Transposed(y), phi), inverse)), 1e-12);
      EXPECT_NEAR(posterior.Leverages(query)[0],
                  Times(Times(query, inverse), Transposed(query))(0, 0), 1e-12);
      EXPECT_NEAR(posterior.InformationGain(), log_determinant - kFeatures * std::log(kRidge),
                  1e-10);
      EXPECT_NEAR(posterior.EffectiveDimension(), kFeatures - kRidge * trace, 1e-10);
      EXPECT_NEAR(posterior.LogEvidence(), log_evidence, 1e-8);
    }
  });
}

TEST(Posterior, DrawsHaveItsCovariance) {
  const Matrix phi = {{1, 2}, {0.5, 2}, {1, 1}};
  Posterior posterior(2, 0.5, {3});
  posterior.AddRows(phi, Matrix{{1}, {2}, {3}});
  Random random(2);
  Matrix covariance(2, 2);
  for (int i = 0; i < 40'000; ++i) {
    const Matrix offset = Plus(posterior.Draw(random), posterior.Mean(), -1);
    covariance = Plus(covariance, Times(Transposed(offset), offset), 1.0 / 40'000 / 9);
  }
  EXPECT_LT(MaxDifference(covariance,
                          Inverse(Plus(Times(Transposed(phi), phi), Matrix::Identity(2), 0.5))),
            0.03);
}

TEST(Posterior, HoldsUpOnDegenerateData) {
  const Matrix row = Random(3).Normal(1, 20), other = Random(4).Normal(1, 20);
  Posterior empty(20, 1e-10, {1}), repeated = empty, few = empty;
  repeated.AddRows(SelectRows(row, std::vector<int>(100'000)), Matrix(100'000, 1, 2.0));
  few.Add(row[0], Vector{2});
  EXPECT_EQ(empty.Mean(), Matrix(1, 20));
  EXPECT_EQ(empty.InformationGain(), 0);
  EXPECT_NEAR(repeated.Leverages(row)[0], 1e-5, 1e-9);
  for (const Posterior& posterior : {repeated, few}) {
    EXPECT_NEAR(Dot(posterior.Mean()[0], row[0]), 2, 1e-6);
    EXPECT_GT(posterior.Leverages(other)[0], 1e9);
    EXPECT_NEAR(posterior.EffectiveDimension(), 1, 1e-3);
  }
}

TEST(Posterior, AMillionRowsAgreeWithOneBatch) {
  Random random(5);
  const Matrix phi = random.Normal(1'000'000, 6);
  const Matrix y = Plus(Times(phi, random.Normal(6, 1)), random.Normal(phi.rows(), 1));
  Posterior rows(6, 1e-3, {1}), batch = rows;
  for (int i = 0; i < phi.rows(); ++i) rows.Add(phi[i], y[i]);
  batch.AddRows(phi, y);
  EXPECT_LT(MaxDifference(rows.Mean(), batch.Mean()), 1e-10);
  EXPECT_NEAR(rows.InformationGain(), batch.InformationGain(), 1e-8);
  EXPECT_EQ(rows.Save().GetVector("factor").size(), 6 * 7 / 2 + 6);  // all that it keeps
}

TEST(Posterior, RefusesBadRowsAndStaysAsItWas) {
  Posterior posterior(2, 1, {1});
  posterior.Add(Vector{1, 2}, Vector{3});
  const Matrix before = posterior.Mean();
  EXPECT_REFUSED(posterior.AddRows(Matrix{{1, 1}, {1, NAN}}, Matrix(2, 1)),
                 "features[1] is nan in row 1");
  EXPECT_REFUSED(posterior.Add(Vector{1, 1}, Vector{kInfinity}), "target[0] is inf");
  EXPECT_REFUSED(posterior.Add(Vector{1}, Vector{1}), "features has 1 entries");
  EXPECT_EQ(posterior.Mean(), before);
  EXPECT_EQ(posterior.count(), 1);
  EXPECT_REFUSED(Posterior(0, 1, {1}), "features is 0");
  EXPECT_REFUSED(Posterior(1, 0, {1}), "ridge is 0");
}

TEST(ConfidenceBall, HasTheStatedRadiusAndShape) {
  Posterior posterior(2, 4, {0.5});
  posterior.Add(Vector{1, 2}, Vector{0});  // Σ = [5 2; 2 8]
  const ConfidenceBall ball(posterior, 0.1, 3);
  EXPECT_NEAR(ball.beta(),
              64.0 / 49 * (36 + 0.25 * (std::log(36.0 / 16) + 2 * std::log(5) + 2 * std::log(10))),
              1e-12);
  EXPECT_NEAR(ball.SquaredDistance(Matrix{{1, -3}}), 5 - 12 + 72, 1e-12);
}

// The inputs depend on the noise so far, as they do in control, and the ball must hold at all
// times.
TEST(ConfidenceBall, HoldsTheTruthAtItsProbabilityAndATenthOfItDoesNot) {
  constexpr int kRuns = 200;
  constexpr double kNoise = 0.1, kDelta = 0.1;
  const FeaturePtr features = FourierFeatures(Kernel::kGaussian, {0.5, 0.5}, 12, 1);
  int held = 0, held_by_a_tenth = 0;
  for (int run = 0; run < kRuns; ++run) {
    Random random(run);
    const Matrix truth = random.Normal(2, 12, 0.5);
    const double bound = SpectralNorm(truth);
    Posterior posterior(12, Square(kNoise / bound), {kNoise, kNoise});
    Matrix x(1, 2);
    double worst = 0;
    for (int t = 0; t < 100; ++t) {
      const Matrix phi = (*features)(x);
      x = Plus(Times(phi, Transposed(truth)), random.Normal(1, 2, kNoise));
      posterior.AddRows(phi, x);
      const ConfidenceBall ball(posterior, kDelta, bound);
      worst = std::max(worst, ball.SquaredDistance(truth) / ball.beta());
    }
    held += worst <= 1 ? 1 : 0;
    held_by_a_tenth += worst <= Square(0.1) ? 1 : 0;
  }
  EXPECT_GE(held, (1 - kDelta) * kRuns);
  EXPECT_LT(held_by_a_tenth, 0.1 * kRuns);
}

}  // namespace
}  // namespace knr
