#include "core/kernels.h"

#include <rapidcheck.h>

#include "core/linalg.h"
#include "knr/core/random.h"
#include "knr/core/threads.h"
#include "testing.h"

namespace knr {
namespace {

TEST(Tile, FunctionsAgreeWithTheStandardLibrary) {
  Random random(1);
  Tile x, y;
  for (int k = 0; k < kTileSize; ++k) {
    x[k] = static_cast<float>(random.Uniform(-9, 9));
    y[k] = static_cast<float>(random.Uniform(-9, 9));
  }
  const auto check = [&](const auto& f) {
    const Tile result = f(x, y);
    for (int k = 0; k < kTileSize; ++k) {
      const double exact = f(double{x[k]}, double{y[k]});
      EXPECT_NEAR(result[k], exact, 3e-6 * (1 + std::abs(exact))) << x[k] << " " << y[k];
    }
  };
  OnEachInstructionSet([&] {
    check([](const auto& a, const auto& b) { return sin(a) + cos(b); });
    check([](const auto& a, const auto& b) { return exp(a) + log(Abs(b)); });
    check([](const auto& a, const auto& b) { return tanh(a) + sqrt(Abs(b)) + tan(0.1 * a); });
    check([](const auto& a, const auto& b) { return Atan2(a, b) + atan(a); });
    check([](const auto& a, const auto& b) { return asin(0.1 * a) + acos(0.1 * b); });
    check([](const auto& a, const auto& b) { return pow(a, 3) * pow(Abs(b), 0.7) * pow(b, -2); });
    check([](const auto& a, const auto& b) {
      return Floor(a) + Clamp(b, -1, 2) + Min(a, b) - Max(a, 0.5);
    });
    check([](const auto& a, const auto& b) {
      return Select((a > b && !(a >= 5.0)) || b <= -8.0, WrapAngle(a), -b);
    });
  });
}

TEST(Tile, WhatHasDivergedStaysSo) {
  OnEachInstructionSet([] {
    const Tile lost(NAN), huge(kInfinity);
    for (const Tile& result :
         {sin(lost), cos(huge), exp(lost), log(lost), log(Tile(-1)), tanh(lost), floor(lost),
          atan2(lost, Tile(1)), atan2(Tile(1), lost), Clamp(lost, 0, 1), Min(lost, 1.0)}) {
      EXPECT_TRUE(std::isnan(result[5]));
    }
    EXPECT_EQ(exp(Tile(1e6))[0], kInfinity);
    EXPECT_EQ(exp(-huge)[0], 0);
    EXPECT_EQ(log(Tile(0))[0], -kInfinity);
    EXPECT_EQ(atan2(Tile(0), Tile(0))[0], 0);
    EXPECT_FLOAT_EQ(atan2(Tile(0), Tile(-0.0))[0], std::atan2(0.0F, -0.0F));
    EXPECT_LE(std::abs(sin(Tile(1e20))[0]), 1);
  });
}

TEST(Noise, HasItsMomentsAndNoCorrelation) {
  OnEachInstructionSet([] {
    constexpr int kTiles = 2000;
    std::vector<Tile> a(kTiles), b(kTiles), uniform(kTiles);
    ActiveKernels().bell_noise(DeriveSeed(1, ""), kTiles, a.data());
    ActiveKernels().bell_noise(DeriveSeed(2, ""), kTiles, b.data());
    ActiveKernels().uniform_noise(DeriveSeed(3, ""), kTiles, uniform.data());
    const auto mean = [&](const auto& term) {
      double sum = 0;
      for (int t = 1; t < kTiles; ++t) {
        for (int k = 1; k < kTileSize; ++k) sum += term(t, k);
      }
      return sum / ((kTiles - 1) * (kTileSize - 1));
    };
    EXPECT_NEAR(mean([&](int t, int k) { return a[t][k]; }), 0, 0.012);
    EXPECT_NEAR(mean([&](int t, int k) { return Square(a[t][k]); }), 1, 0.015);
    EXPECT_NEAR(mean([&](int t, int k) { return a[t][k] * a[t - 1][k]; }), 0, 0.012);
    EXPECT_NEAR(mean([&](int t, int k) { return a[t][k] * a[t][k - 1]; }), 0, 0.012);
    EXPECT_NEAR(mean([&](int t, int k) { return a[t][k] * b[t][k]; }), 0, 0.012);
    EXPECT_NEAR(mean([&](int t, int k) { return Square(uniform[t][k]); }), 1.0 / 3, 0.004);
  });
}

TEST(Linalg, ProductsOfAnyShapeAreTheTextbooks) {
  OnEachInstructionSet([] {
    EXPECT_TRUE(rc::check([](std::uint64_t seed) {
      Random random(seed);
      const int rows = 1 + random.Index(110), depth = 1 + random.Index(110),
                cols = 1 + random.Index(110);
      const Matrix a = random.Normal(rows, depth), b = random.Normal(depth, cols);
      const Matrix start = random.Normal(rows, cols), expected = Plus(start, Times(a, b), -2);
      Matrix plain = start, left = start, right = start;
      AddProduct(-2, a, b, plain);
      AddTransposedProduct(-2, Transposed(a), b, left);
      AddProductTransposed(-2, a, Transposed(b), right);
      for (const Matrix& result : {plain, left, right})
        RC_ASSERT(MaxDifference(result, expected) < 1e-11);
    }));
  });
}

TEST(Linalg, CholeskyAndItsSolvesInvertTheMatrix) {
  OnEachInstructionSet([] {
    Random random(2);
    for (const int size : {1, 7, 24, 25, 131}) {
      const Matrix root = random.Normal(size + 5, size), b = random.Normal(100, size);
      const Matrix inverse = Inverse(Plus(Times(Transposed(root), root), Matrix::Identity(size)));
      Matrix factor = Matrix::Identity(size), x = b;
      AddGram(root, factor);
      ASSERT_TRUE(Cholesky(factor));
      SolveUpper(factor, x);
      SolveUpperTransposed(factor, x);
      EXPECT_LT(MaxDifference(x, Times(b, inverse)), 1e-11);
      EXPECT_LT(MaxDifference(CholeskyInverse(factor), inverse), 1e-12);
    }
    Matrix indefinite = {{1, 2}, {2, 1}};
    EXPECT_FALSE(Cholesky(indefinite));
  });
}

TEST(Linalg, BitsDoNotDependOnThreads) {
  const Matrix a = Random(3).Normal(500, 203);
  std::vector<Matrix> results;
  for (const int threads : {1, 2, 7}) {
    WithThreads(threads, [&] {
      EXPECT_EQ(ThreadCount(), threads);
      Matrix factor = Matrix::Identity(a.cols());
      AddGram(a, factor);
      Cholesky(factor);
      results.push_back(CholeskyInverse(factor));
    });
    EXPECT_EQ(results.back(), results[0]);
  }
}

TEST(Linalg, SpectralNormAndPolarFactor) {
  const Matrix rotation = {{0.6, -0.8}, {0.8, 0.6}};
  const Matrix m = Times(rotation, {{0, 3, 0}, {0, 0, -2}});
  EXPECT_NEAR(SpectralNorm(m), 3, 1e-12);
  EXPECT_LT(MaxDifference(PolarFactor(m), Times(rotation, {{0, 1, 0}, {0, 0, -1}})), 1e-12);
  EXPECT_EQ(PolarFactor(Matrix(2, 3)), Matrix(2, 3));
}

}  // namespace
}  // namespace knr
