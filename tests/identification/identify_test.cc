#include "knr/identification/identify.h"

#include "core/linalg.h"
#include "knr/core/adaptor.h"
#include "knr/core/random.h"
#include "knr/core/threads.h"
#include "testing.h"

namespace knr {
namespace {

// A mass on a spring that stiffens.
struct Rig {
  int seen = 2;   // the position, and then the speed
  int delay = 0;  // of the force, in rows
  double force = 1, process_noise = 0, sensor_noise = 0;
  double feedback = 0;  // on the speed

  Recording Record(int rows, std::uint64_t seed) const {
    Random random(seed);
    Recording recording{Matrix(rows, seen), Matrix(rows, 1)};
    double x[] = {0, 0};
    for (int t = 0; t < rows; ++t) {
      for (int j = 0; j < seen; ++j) recording.states(t, j) = x[j] + sensor_noise * random.Normal();
      recording.controls(t, 0) = force * random.Uniform(-2, 2) - feedback * x[1];
      const double u = t < delay ? 0 : recording.controls(t - delay, 0);
      x[1] += 0.3 * (u - x[0] - x[0] * x[0] * x[0] - 0.4 * x[1]) + process_noise * random.Normal();
      x[0] += 0.3 * x[1];
    }
    return recording;
  }

  Model Fit(int rows, IdentifyOptions options = {}) const {
    options.model.features = 64;
    return Identify({Record(rows, 1)}, Space::Unbounded(seen), Space::Unbounded(1), {}, options);
  }
};

// Of the position in a free run: the error, and the share of rows inside the 95% band.
std::pair<double, double> FreeRun(const Model& model, const Recording& recording) {
  constexpr int kKnown = 20;
  const Prediction run = model.Simulate(recording.states.Rows(0, kKnown), recording.controls);
  Vector errors;
  double inside = 0;
  for (int t = kKnown; t < run.mean.rows(); ++t) {
    errors.push_back(run.mean(t, 0) - recording.states(t, 0));
    inside += std::abs(errors.back()) < 1.96 * run.deviation(t, 0) ? 1 : 0;
  }
  return {RootMeanSquare(errors), inside / static_cast<double>(errors.size())};
}

TEST(Identify, TheWholeStateNeedsNoStructure) {
  const Rig rig{.process_noise = 0.02};
  const Model model = rig.Fit(600);
  EXPECT_EQ(model.history().steps(), 0);
  EXPECT_EQ(model.findings().control_shift, 0);
  EXPECT_EQ(model.noise().sensor, (Vector{0, 0}));
  EXPECT_NEAR(model.noise().process[1], 0.02, 0.003);
  EXPECT_GT(FreeRun(model, rig.Record(600, 2)).second, 0.85);
}

TEST(Identify, FindsAHiddenSpeedAndADelayAndSimulatesToTheNoise) {
  const Rig rig{.seen = 1, .delay = 4, .sensor_noise = 0.005};
  const Model model = rig.Fit(600);
  EXPECT_GE(model.history().steps(), 1);
  EXPECT_EQ(model.findings().control_shift, -4);
  EXPECT_NEAR(model.noise().sensor[0], 0.005, 0.001);
  const Recording test = rig.Record(1000, 2);
  const auto [error, inside] = FreeRun(model, test);
  EXPECT_LT(error, 0.007);
  EXPECT_GT(inside, 0.85);
  EXPECT_EQ(FreeRun(Model::Load(model.Save()), test), FreeRun(model, test));
}

TEST(Identify, RefiningRemovesTheBiasOfNoisyInputsOnAnyNumberOfThreads) {
  const Rig rig{.sensor_noise = 0.1};
  const IdentifyOptions pinned{.model = {.history = 0}, .control_shift = 0};
  IdentifyOptions plain = pinned;
  plain.model.map = "fourier";
  const Recording truth = Rig{.sensor_noise = 1e-9}.Record(600, 2);
  double errors[2];
  for (const int threads : {1, 2})
    WithThreads(threads, [&] { errors[threads - 1] = FreeRun(rig.Fit(500, pinned), truth).first; });
  EXPECT_EQ(errors[0], errors[1]);
  EXPECT_LT(errors[0], 0.5 * FreeRun(rig.Fit(500, plain), truth).first);
}

TEST(Identify, RefinesOnTopOfANominalModelThatIsFarOff) {
  const Rig rig{.sensor_noise = 0.1};
  const DynamicsPtr nominal = MakeDynamics<2, 1>(
      [](const auto* x, const auto* /*u*/, auto* next) { next[0] = x[0] + 20.0, next[1] = x[1]; });
  const Model model =
      Identify({rig.Record(500, 1)}, Space::Unbounded(2), Space::Unbounded(1), {.nominal = nominal},
               {.model = {.features = 64, .history = 0}, .control_shift = 0});
  EXPECT_EQ(model.findings().features, "compact");
  EXPECT_LT(FreeRun(model, Rig{.sensor_noise = 1e-9}.Record(600, 2)).first, 0.05);
}

TEST(Identify, AControlThatOnlyReactsIsNotTakenForOneThatActs) {
  const Model model = Rig{.force = 0.05, .process_noise = 0.1, .feedback = 1.5}.Fit(800);
  EXPECT_EQ(model.findings().control_shift, 0);
}

TEST(Identify, BandsHoldFarOutsideTheFittedRange) {
  const Model model = Rig{.force = 0.05, .process_noise = 0.002}.Fit(400);
  const Recording wide = Rig{.process_noise = 0.002}.Record(400, 2);
  EXPECT_GT(FreeRun(model, wide).second, 0.85);
  const Prediction next = model.Predict(wide.states.Rows(0, 399), wide.controls.Rows(0, 399));
  int inside = 0;
  for (int t = 0; t < 399; ++t)
    inside +=
        std::abs(next.mean(t, 1) - wide.states(t + 1, 1)) < 1.96 * next.deviation(t, 1) ? 1 : 0;
  EXPECT_GT(inside, 0.85 * 399);
}

TEST(Identify, NamesWhatIsWrong) {
  const Space one = Space::Unbounded(1);
  EXPECT_REFUSED(Identify({}, one, one), "no recording");
  EXPECT_REFUSED(Identify({{Matrix(5, 1), Matrix(4, 1)}}, one, one),
                 "5 rows of states and 4 of controls");
  EXPECT_REFUSED(Identify({{Matrix(5, 1, NAN), Matrix(5, 1)}}, one, one), "no usable transition");
  const Model model = Rig{}.Fit(20);
  EXPECT_REFUSED(model.Simulate(Matrix(0, 2), Matrix(5, 1)), "needs at least one");
  EXPECT_REFUSED(model.Simulate(Matrix(1, 2), Matrix(5, 1, NAN)), "row 0 of controls");
}

}  // namespace
}  // namespace knr
