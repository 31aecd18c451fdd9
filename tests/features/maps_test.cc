#include "knr/features/maps.h"

#include "core/linalg.h"
#include "dynamics_laws.h"
#include "knr/core/random.h"

namespace knr {
namespace {

double KernelAt(Kernel kernel, double r) {
  if (kernel == Kernel::kGaussian) return std::exp(-r * r / 2);
  if (kernel == Kernel::kMatern12) return std::exp(-r);
  if (kernel == Kernel::kMatern32) return (1 + std::sqrt(3) * r) * std::exp(-std::sqrt(3) * r);
  return (1 + std::sqrt(5) * r + 5 * r * r / 3) * std::exp(-std::sqrt(5) * r);
}

TEST(Maps, InnerProductsTendToTheKernel) {
  const Matrix points = {{0, 0}, {0.3, 0}, {0.5, 2}, {-1, 3}};
  for (const Kernel kernel :
       {Kernel::kGaussian, Kernel::kMatern12, Kernel::kMatern32, Kernel::kMatern52}) {
    const Matrix fourier = (*FourierFeatures(kernel, {0.5, 2}, 16001, 1))(points);
    const Matrix nystrom = (*NystromFeatures(kernel, {0.5, 2}, points))(points);
    for (int i = 0; i < points.rows(); ++i) {
      const double exact = KernelAt(kernel, std::hypot(points(i, 0) / 0.5, points(i, 1) / 2));
      EXPECT_NEAR(Dot(fourier[i], fourier[i]), 1, 1e-12);
      EXPECT_NEAR(Dot(fourier[0], fourier[i]), exact, 0.02);
      EXPECT_NEAR(Dot(nystrom[0], nystrom[i]), exact, 1e-12);
    }
  }
}

// Two features have the largest amplitude, and so the largest error.
TEST(Maps, FourierFeaturesAreCosinesAndSinesOnEveryInstructionSet) {
  const FeaturePtr map = FourierFeatures({{3}}, {2}, 2);
  Matrix z(2000, 1), expected(2000, 2);
  for (int i = 0; i < z.rows(); ++i) {
    z(i, 0) = (i - 1000) / 128.0;
    Copy(Vector{std::cos(1.5 * z(i, 0)), std::sin(1.5 * z(i, 0))}, expected[i]);
  }
  OnEachInstructionSet([&] {
    Scratch scratch;
    Scratch::Frame frame(scratch);
    const Batch phi = frame.TakeBatch(2, z.rows());
    map->EvaluateBatch(ToBatch(z, frame), phi, scratch);
    EXPECT_LT(MaxDifference(ToRows(phi, 2), expected), 4e-6);
    EXPECT_LT(MaxDifference((*map)(z), expected), 1e-14);
  });
}

TEST(Maps, HaveTheirDocumentedOrder) {
  const Matrix z = {{2, 3}};
  EXPECT_EQ((*PolynomialFeatures(2, 2))(z), (Matrix{{1, 2, 3, 4, 6, 9}}));
  EXPECT_EQ((*ControlAffine(LinearFeatures(1), 1))(z), (Matrix{{1, 3, 2, 6}}));
  EXPECT_EQ((*OneHotFeatures({0, 0}, {1, 9}, {2, 3}))(z), (Matrix{{0, 0, 0, 0, 1, 0}}));
}

TEST(Maps, NystromLeavesOutRepeatedLandmarks) {
  EXPECT_EQ(NystromFeatures(Kernel::kGaussian, {1}, {{0}, {1}, {0}})->size(), 2);
}

TEST(Maps, NameWhatIsWrong) {
  EXPECT_REFUSED(FourierFeatures(Kernel::kGaussian, {1}, 0, 0), "features is 0");
  EXPECT_REFUSED(FourierFeatures(Kernel::kGaussian, {1, -2}, 8, 0), "lengthscales[1] is -2");
  EXPECT_REFUSED((*LinearFeatures(2))(Matrix(1, 3)), "z has 3 columns, not 2");
  EXPECT_REFUSED(Concatenate({LinearFeatures(2), LinearFeatures(3)}), "2 and 3 inputs");
  EXPECT_REFUSED(PolynomialFeatures(100, 9), "more than 16384 features");
  EXPECT_REFUSED(OneHotFeatures({0}, {1}, {0}), "cells[0] is 0");
}

}  // namespace
}  // namespace knr
