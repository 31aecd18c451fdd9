// The laws that every feature map obeys.
#include "dynamics_laws.h"
#include "features/sigmoids.h"
#include "knr/core/adaptor.h"
#include "knr/core/random.h"
#include "knr/features/adaptor.h"
#include "knr/features/maps.h"
#include "knr/features/network.h"
#include "knr/features/simulators.h"

namespace knr {
namespace {

FeaturePtr Fourier(int size, Kernel kernel = Kernel::kGaussian) {
  return FourierFeatures(kernel, {1, 0.5, 2}, size, 1);
}

FeaturePtr Custom() {
  return MakeFeatures<2, 1, 2>(
      [](const auto* x, const auto* u, auto* phi) {
        phi[0] = sin(x[0]) * u[0];
        phi[1] = tanh(x[1]);
      },
      "mine");
}

const std::map<std::string, std::function<FeaturePtr()>>& Maps() {
  using Function = InputColumn::Function;
  static const std::map<std::string, std::function<FeaturePtr()>> maps = {
      {"Fourier1", [] { return Fourier(1); }},
      {"Fourier2", [] { return Fourier(2); }},
      {"Fourier61", [] { return Fourier(61); }},
      {"Matern256", [] { return Fourier(256, Kernel::kMatern32); }},
      {"Linear", [] { return LinearFeatures(3); }},
      {"Polynomial", [] { return Scale(PolynomialFeatures(3, 3), 0.1); }},
      {"OneHot", [] { return OneHotFeatures({-1, -1, -1}, {1, 1, 1}, {3, 2, 4}); }},
      {"Nystrom",
       [] { return NystromFeatures(Kernel::kMatern52, {1, 2, 1}, Random(2).Normal(20, 3)); }},
      {"NystromOfAnyKernel",
       [] {
         const auto cauchy = [](ConstVectorRef a, ConstVectorRef b) {
           return 1 / (1 + Square(a[0] - b[0]) + Square(a[2] - b[2]));
         };
         return NystromFeatures(cauchy, Random(2).Normal(9, 3));
       }},
      {"Sigmoids", [] { return SigmoidFeatures(3, {{0, 1, 2, -0.5, 0.1}, {1, 2, 1, 0.3, -1}}); }},
      {"Identity", [] { return IdentityFeatures(3); }},
      {"HiddenRelu",
       [] { return NetworkFeatures({{3, 9, 20, 2}, Network::Activation::kRelu, true, 1}, 2); }},
      {"WholeTanh",
       [] { return NetworkFeatures({{3, 17, 5}, Network::Activation::kTanh, false, 1}, 2); }},
      {"Composition",
       [] {
         return Compose(
             NetworkFeatures({{10, 12, 4}, Network::Activation::kNormalizedRelu, true, 1}, 2),
             PolynomialFeatures(3, 2));
       }},
      {"Simulators",
       [] {
         const auto swing = [](double gain) {
           return MakeDynamics<2, 1>([gain](const auto* x, const auto* u, auto* next) {
             next[0] = x[0] + 0.1 * x[1];
             next[1] = x[1] + gain * (u[0] - sin(x[0]));
           });
         };
         return SimulatorFeatures({swing(0.1), swing(0.3), swing(-0.2)});
       }},
      {"Custom", Custom},
      {"PlainDoubles",
       [] {
         return MakeFeatures(2, 1, 1, [](const double* x, const double* u, double* phi) {
           phi[0] = std::cos(x[1] - u[0]);
         });
       }},
      {"Concatenation",
       [] {
         return Concatenate(
             {Custom(), Scale(Fourier(7), {1, 2, 3, 0, 1, 2, 3}), LinearFeatures(3)});
       }},
      {"ControlAffine",
       [] { return ControlAffine(FourierFeatures(Kernel::kGaussian, {1, 1}, 10, 3), 1); }},
      {"Product",
       [] { return Product(Scale(Fourier(6), 2), Concatenate({Fourier(4), Custom()})); }},
      {"Columns", [] {
         return OnColumns(Fourier(30), 3,
                          {{2, Function::kSine, 0.1, 2},
                           {2, Function::kCosine},
                           {0, Function::kIdentity, 1, 3, 2}});
       }}};
  return maps;
}

class FeatureLaws : public ::testing::TestWithParam<std::string> {
 protected:
  FeaturePtr map_ = Maps().at(GetParam())();
  Scratch scratch_;
};

TEST_P(FeatureLaws, SinglePrecisionAgreesWithDouble) {
  OnEachInstructionSet([&] {
    Random random(3);
    for (const auto& [samples, outputs] : {std::pair{1, 1}, {63, 7}, {65, 13}}) {
      const Matrix z = random.Normal(samples, 3), phi = (*map_)(z);
      Scratch::Frame frame(scratch_);
      const Batch batch = frame.TakeBatch(map_->size(), samples);
      map_->EvaluateBatch(ToBatch(z, frame), batch, scratch_);
      EXPECT_LT(MaxDifference(ToRows(batch, map_->size()), phi), 1e-5);

      Matrix weights = random.Normal(map_->size(), outputs);
      const Matrix start = random.Normal(samples, outputs),
                   expected = Plus(start, Times(phi, weights));
      map_->FoldWeights(weights);
      const std::vector<float> folded(weights.values().begin(), weights.values().end());
      const Batch out = ToBatch(start, frame);
      map_->Accumulate(ToBatch(z, frame), folded.data(), outputs, out, scratch_);
      EXPECT_LT(MaxDifference(ToRows(out, outputs), expected), 4e-5);
    }
  });
}

TEST_P(FeatureLaws, DerivativesAgreeWithDifferences) {
  for (const Vector& z : {Vector{0.7, -0.2, 0.3}, Vector{-1.4, 0.9, -2}}) {
    Matrix slopes(3, map_->size(), NAN);
    map_->Differentiate(z, slopes, scratch_);
    const auto phi = [&](const Vector& at) { return (*map_)(Matrix(AsRow(at))).values(); };
    EXPECT_LT(MaxDifference(Transposed(slopes), Slopes(phi, z)), 1e-7);
  }
  EXPECT_EQ(map_->differentiable(), GetParam() != "OneHot");
}

TEST_P(FeatureLaws, LoadsAsItWasSaved) {
  const Matrix z = Random(4).Normal(5, 3);
  EXPECT_EQ((*LoadFeatures(map_->Save(), {Maps().at(GetParam())()}))(z), (*map_)(z));
}

INSTANTIATE_TEST_SUITE_P(All, FeatureLaws, ::testing::ValuesIn([] {
                           std::vector<std::string> names;
                           for (const auto& entry : Maps()) names.push_back(entry.first);
                           return names;
                         }()),
                         [](const auto& test) { return test.param; });

TEST(LoadFeatures, AsksForACustomMapByName) {
  const Record record = Concatenate({Fourier(4), Custom()})->Save();
  EXPECT_REFUSED(LoadFeatures(record), "custom feature map \"mine\"");
  EXPECT_EQ(LoadFeatures(record, {Custom()})->size(), 6);
}

}  // namespace
}  // namespace knr
