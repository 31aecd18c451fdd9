#include "knr/model/model.h"

#include "core/linalg.h"
#include "dynamics_laws.h"
#include "model/evidence.h"

namespace knr {
namespace {

struct Data {
  Matrix x, u, next;
};

// A smooth system of two states, the second of which is linear.
Data Smooth(int rows, double noise, std::uint64_t seed) {
  Random random(seed);
  Data data{random.Normal(rows, 2), random.Normal(rows, 1), random.Normal(rows, 2, noise)};
  for (int i = 0; i < rows; ++i) {
    data.next(i, 0) += data.x(i, 0) + std::sin(1.5 * data.x(i, 0)) + 0.2 * data.u(i, 0);
    data.next(i, 1) += 0.9 * data.x(i, 1) + 0.1 * data.u(i, 0);
  }
  return data;
}

Model Fitted(const Data& data, const ModelOptions& options = {.features = 100}, Prior prior = {}) {
  Model model(Space::Unbounded(data.x.cols()), Space::Unbounded(data.u.cols()), std::move(prior),
              options);
  model.AddRows(data.x, data.u, data.next);
  model.Refit();
  return model;
}

TEST(Model, TurnsToANetworkAtImpactsButNotForNoiseOrAgainstAChoice) {
  const auto has_network = [](const Model& model) {
    return model.Save().Has("regression.basis.network.widths");
  };
  EXPECT_FALSE(has_network(Fitted(Smooth(600, 0.1, 1))));
  Data bounces = Smooth(600, 0, 1);
  for (int i = 0; i < 600; ++i) {
    if (bounces.x(i, 0) + 0.3 * bounces.x(i, 1) < -1) bounces.next(i, 1) = -bounces.x(i, 1);
  }
  EXPECT_FALSE(has_network(Fitted(bounces, {.map = "fourier", .features = 100})));
  Model model(Space::Unbounded(2), Space::Unbounded(1), {}, {.features = 100}, ~std::uint64_t{7});
  model.AddRows(bounces.x, bounces.u, bounces.next);
  Model loaded = Model::Load(model.Save());  // both before the change and after it
  model.Refit();
  loaded.Refit();
  loaded = Model::Load(loaded.Save());
  EXPECT_TRUE(has_network(model) && has_network(loaded));
  EXPECT_EQ(loaded.Predict(bounces.x, bounces.u).deviation,
            model.Predict(bounces.x, bounces.u).deviation);
}

TEST(Evidence, GradientAgreesWithDifferences) {
  Random random(1);
  const Matrix inputs = random.Normal(40, 3), fixed = random.Normal(40, 2),
               targets = random.Normal(40, 2);
  const Matrix frequencies = DrawFrequencies(Kernel::kGaussian, 9, 3, 1);
  Matrix weights(40, 1, 1);
  weights(3, 0) = 0.1;
  Evidence evidence(fixed, inputs, frequencies, targets, weights);
  for (const Vector& at : {Vector{0.5, 1, 0.1, -0.3, 0.7}, Vector{9.5, 2, 1, 1, 0}}) {
    Vector gradient(5);
    evidence.Loss(at, gradient);
    const auto loss = [&](const Vector& near) { return Vector{evidence.Loss(near, {})}; };
    EXPECT_LT(MaxDifference(gradient, Slopes(loss, at, 1e-5).values()), 1e-6);
  }
}

TEST(Model, FindsTheNoiseAndHasHonestBands) {
  const Data test = Smooth(2000, 0.05, 2);
  for (const char* map : {"fourier", "nystrom"}) {
    const Model model = Fitted(Smooth(1500, 0.05, 1), {.map = map, .features = 100});
    EXPECT_LT(MaxDifference(model.posterior().noise(), {0.05, 0.05}), 0.004) << map;
    const Prediction prediction = model.Predict(test.x, test.u);
    double covered = 0;
    for (int i = 0; i < 2000; ++i) {
      covered +=
          std::abs(prediction.mean(i, 0) - test.next(i, 0)) < 1.96 * prediction.deviation(i, 0) ? 1
                                                                                                : 0;
    }
    EXPECT_NEAR(covered / 2000, 0.95, 0.02) << map;
    EXPECT_FALSE(model.ball_is_valid());
  }
}

TEST(Model, WithEveryPointAsALandmarkIsTheGaussianProcess) {
  constexpr double kNoise = 0.1, kSignal = 2;
  const Data data = Smooth(40, kNoise, 1), test = Smooth(6, 0, 2);
  const auto covariance = [&](const Data& a, const Data& b) {
    Matrix k(a.x.rows(), b.x.rows());
    for (int i = 0; i < k.rows(); ++i) {
      for (int j = 0; j < k.cols(); ++j) {
        k(i, j) =
            Square(kSignal) *
            std::exp(-(SquaredDistance(a.x[i], b.x[j]) + SquaredDistance(a.u[i], b.u[j])) / 2);
      }
    }
    return k;
  };
  const Matrix across = covariance(test, data);
  const Matrix gain =
      Times(across, Inverse(Plus(covariance(data, data), Matrix::Identity(40), Square(kNoise))));
  const Matrix explained = Times(gain, Transposed(across));

  Matrix landmarks(40, 3);
  Copy(data.x, landmarks.Cols(0, 2));
  Copy(data.u, landmarks.Cols(2, 1));
  const Prior prior{NystromFeatures(Kernel::kGaussian, {1, 1, 1}, landmarks), nullptr, kNoise,
                    kSignal};
  const Prediction prediction = Fitted(data, {}, prior).Predict(test.x, test.u);
  EXPECT_LT(MaxDifference(prediction.mean, Plus(test.x, Times(gain, Plus(data.next, data.x, -1)))),
            1e-8);
  for (int i = 0; i < 6; ++i) {
    EXPECT_NEAR(Square(prediction.deviation(i, 1)),
                Square(kSignal) - explained(i, i) + Square(kNoise), 1e-8);
  }
}

// Noise-free data gives the largest weights, whose terms cancel the most.
TEST(Model, RolloutsInSinglePrecisionStayWellUnderItsNoise) {
  for (const double noise : {0.0, 0.01}) {
    const Data data = Smooth(600, noise, 1);
    const Model model = Fitted(data, {});
    OnEachInstructionSet([&] {
      const Vector errors = BatchErrors(*model.MeanDynamics(), data.x, data.u);
      for (int j = 0; j < 2; ++j)
        EXPECT_LT(errors[j], 0.3 * model.posterior().noise()[j]) << noise << " " << j;
    });
  }
}

TEST(Model, DerivativesOfLearnedAndOptimisticDynamicsAgreeWithDifferences) {
  const Model model = Fitted(Smooth(100, 0.05, 1));
  EXPECT_LT(JacobianError(*model.MeanDynamics(), {0.3, -1}, {0.5}), 1e-6);
  const auto optimistic = model.MakeDynamics(3);
  Matrix weights = Random(2).Normal(5, model.features()->size(), 0.01);
  model.posterior().OffsetMean(weights);
  optimistic->SetWeights(weights);
  optimistic->SetRadius({2, 3});
  for (const Vector& u : {Vector{0.5, 0, 0}, Vector{0.5, 0.9, -0.8}}) {
    EXPECT_LT(JacobianError(*optimistic, {0.3, -1}, u), 1e-6);
    EXPECT_LT(MaxDifference(BatchErrors(*optimistic, {{0.3, -1}}, Matrix(AsRow(u))), {0, 0}), 1e-4);
  }
}

TEST(FeatureDynamics, HallucinationReachesTheEdgeOfTheBallAndNoFurther) {
  FeatureDynamics dynamics(LinearFeatures(3), nullptr, Space::Unbounded(2), 2);
  dynamics.SetWeights(Matrix{{0, 0, 0, 0}, {0, 0, 0, 0}, {3, 0, 0, 0}, {4, 0, 0, 0}});  // ‖φ‖ = 5
  dynamics.SetRadius({2, 2});
  EXPECT_LT(MaxDifference(dynamics({0, 0}, {0, 0.5, 0}), {5, 0}), 1e-12);
  EXPECT_LT(MaxDifference(dynamics({0, 0}, {0, 1, -1}), {std::sqrt(50), -std::sqrt(50)}), 1e-12);
}

TEST(Model, FitsConstantAndRepeatedColumns) {
  const Data smooth = Smooth(200, 0, 1);
  Data data{Matrix(200, 4, 7), Matrix(200, 2, 3), Matrix(200, 4, 7)};
  for (const int first : {0, 1}) {  // the second state twice, and a constant one
    Copy(smooth.x.Cols(first, 2 - first), data.x.Cols(2 * first, 2 - first));
    Copy(smooth.next.Cols(first, 2 - first), data.next.Cols(2 * first, 2 - first));
  }
  Copy(smooth.u, data.u.Cols(0, 1));
  const Prediction prediction = Fitted(data).Predict(data.x, data.u);
  EXPECT_LT(MaxDifference(prediction.mean, data.next), 5e-3);
  EXPECT_EQ(prediction.mean(9, 3), 7);
  EXPECT_TRUE(AllFinite(prediction.deviation.values()));
}

TEST(Model, PredictsTheSameInOtherUnits) {
  const auto convert = [](Matrix m, double scale, double offset) {
    for (int i = 0; i < m.rows(); ++i) m(i, 0) = scale * m(i, 0) + offset;
    return m;
  };
  const Data data = Smooth(200, 0.02, 1), test = Smooth(20, 0, 2);
  const Prediction expected = Fitted(data).Predict(test.x, test.u);
  for (const auto& [scale, offset] : {std::pair{1e4, 0.0}, {1e-4, 0.0}, {1.0, 1e6}}) {
    const Prediction other =
        Fitted({convert(data.x, scale, offset), convert(data.u, scale, offset),
                convert(data.next, scale, offset)})
            .Predict(convert(test.x, scale, offset), convert(test.u, scale, offset));
    EXPECT_LT(MaxDifference(convert(other.mean, 1 / scale, -offset / scale), expected.mean), 1e-6);
    EXPECT_LT(MaxDifference(convert(other.deviation, 1 / scale, 0), expected.deviation), 1e-6);
  }
}

TEST(Model, AColumnThatBeginsToMoveDoesNotBlowUp) {
  for (const double jitter : {0.0, 1e-12}) {
    Data data = Smooth(200, 0.01, 1);
    for (int i = 0; i < 200; ++i) {
      data.next(i, 0) -= 0.2 * data.u(i, 0);
      data.next(i, 1) -= 0.1 * data.u(i, 0);
    }
    data.u = Random(2).Normal(200, 1, jitter);
    Model model = Fitted(data);
    const Data moving = Smooth(100, 0.01, 3);
    EXPECT_LT(MaxDifference(model.Predict(moving.x, moving.u).mean, moving.next), 5);
    model.AddRows(moving.x, moving.u, moving.next);
    EXPECT_TRUE(model.RefitDue());
    model.Refit();
    EXPECT_LT(MaxDifference(model.Predict(moving.x, moving.u).mean, moving.next), 0.05);
  }
}

TEST(Model, StaysUnsureFarFromTheData) {
  const Model model = Fitted(Smooth(20'000, 0.01, 1), {.features = 16});
  const Prediction prediction = model.Predict(Matrix{{0, 0}, {30, 0}}, Matrix(2, 1));
  EXPECT_LT(prediction.deviation(0, 0), 0.1);
  EXPECT_GT(prediction.deviation(1, 0),
            0.35);  // half the size of the sine that it cannot know there
}

TEST(Model, PredictsWithNoRowsAndWithOne) {
  Model model(Space::Unbounded(1), Space::Unbounded(1));
  model.Refit();
  EXPECT_EQ(model.Predict(Matrix{{2}}, Matrix{{1}}).mean, Matrix{{2}});
  model.Add(Vector{2}, Vector{1}, Vector{3});
  model.Refit();
  EXPECT_NEAR(model.Predict(Matrix{{2}}, Matrix{{1}}).mean(0, 0), 3, 0.01);
}

TEST(Model, LearnsAnAngleAcrossItsWrap) {
  Model model({{-kPi}, {kPi}, {0}}, {{-1}, {1}});
  Random random(1);
  for (int i = 0; i < 100; ++i) {
    const double angle = random.Uniform(-kPi, kPi), u = random.Uniform(-1, 1);
    model.Add(Vector{angle}, Vector{u}, Vector{WrapAngle(angle + u + 0.1 * std::cos(angle))});
  }
  model.Refit();
  EXPECT_NEAR(model.Predict(Matrix{{kPi - 0.01}}, Matrix{{0.5}}).mean(0, 0), -kPi + 0.39, 1e-3);
  EXPECT_NEAR((*model.MeanDynamics())({kPi - 0.01}, {0.5})[0], -kPi + 0.39, 1e-3);
}

TEST(Model, AStateThatSaturatesDoesNotSpoilTheFit) {
  Model model({{-1}, {1}}, {{-1}, {1}});
  Random random(1);
  for (int i = 0; i < 300; ++i) {
    const double x = random.Uniform(-1, 1) * (i < 30 ? 0.4 : 1), u = random.Uniform(-1, 1);
    model.Add(Vector{x}, Vector{u}, Vector{Clamp(x + 0.5 * u, -1, 1)});
    if (i >= 10 && model.RefitDue()) model.Refit();
  }
  EXPECT_LT(MaxDifference(model.Predict(Matrix{{0.8}, {0.8}}, Matrix{{0.39}, {0.9}}).mean,
                          Matrix{{0.995}, {1}}),
            1e-3);
}

TEST(Model, ARolloutThatDivergesGrowsOnlyAsFastAsTheDataAllows) {
  const Matrix x = Random(1).Normal(50, 1);
  const DynamicsPtr doubling =
      Fitted({x, Random(2).Normal(50, 1), Plus(x, x)}, {.map = "linear"}).MeanDynamics();
  Vector state = {1};
  for (int t = 0; t < 100; ++t) state = (*doubling)(state, {0});
  EXPECT_LT(state[0], 100 * 15);
}

TEST(Model, KnowsHowFastErrorsGrow) {
  const Matrix x = Random(1).Normal(50, 2), a = {{1, 2}, {0.02, 1}};  // the eigenvalues are 1 ± 0.2
  const Model model =
      Fitted({x, Random(2).Normal(50, 1), Times(x, Transposed(a))}, {.map = "linear"});
  EXPECT_NEAR(model.GrowthRate(), std::log(1.2), 1e-4);
}

TEST(Model, RefusesBadRowsAndStaysAsItWas) {
  const Data data = Smooth(30, 0.1, 1);
  Model model = Fitted(data);
  const Matrix before = model.Predict(data.x, data.u).mean;
  Data bad = data;
  bad.next(17, 1) = NAN;
  EXPECT_REFUSED(model.AddRows(bad.x, bad.u, bad.next), "next[1] is nan in row 17");
  EXPECT_REFUSED(model.AddRows(bad.x, bad.x, bad.next), "u is 30 by 2, not 30 by 1");
  EXPECT_EQ(model.Predict(data.x, data.u).mean, before);
  EXPECT_EQ(model.transitions(), 30);
  EXPECT_REFUSED(Fitted(data, {.features = 0}), "model.features is 0");
  EXPECT_REFUSED(Fitted(data, {.map = "fourrier"}), "did you mean \"fourier\"");
}

TEST(Model, GoesOnAfterLoadingAsIfNeverSaved) {
  const Data more = Smooth(80, 0.05, 2);
  const TemporaryFile file;
  for (const char* map : {"fourier", "nystrom", "polynomial"}) {
    Model model = Fitted(Smooth(60, 0.05, 1), {.map = map, .features = 31});
    model.Save(file.path);
    Model loaded = Model::Load(file.path);
    for (int i = 0; i < more.x.rows(); ++i) {
      for (Model* one : {&model, &loaded}) {
        one->Add(more.x[i], more.u[i], more.next[i]);
        if (one->RefitDue()) one->Refit();
      }
    }
    EXPECT_GT(loaded.evidence_rows(), 60);
    EXPECT_EQ(loaded.Predict(more.x, more.u).mean, model.Predict(more.x, more.u).mean);
    EXPECT_EQ(loaded.Predict(more.x, more.u).deviation, model.Predict(more.x, more.u).deviation);
  }
}

}  // namespace
}  // namespace knr
