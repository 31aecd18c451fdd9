#include "identification/smoother.h"

#include "knr/core/adaptor.h"
#include "knr/core/random.h"
#include "testing.h"

namespace knr {
namespace {

// y' = y + kDamping·(the last change) − kSpring·y + u, on the controls (u, last change, last u).
constexpr double kDamping = 0.8, kSpring = 0.1, kProcess = 0.05, kSensor = 0.2;

DynamicsPtr Spring() {
  return MakeDynamics<1, 3>([](const auto* x, const auto* u, auto* next) {
    next[0] = (1 - kSpring) * x[0] + kDamping * u[1] + u[0];
  });
}

History OneStep() { return {Space::Unbounded(1), Space::Unbounded(1), 1}; }

Recording Observed(int rows) {
  Random random(1);
  Recording recording{Matrix(rows, 1), random.Normal(rows, 1, 0.1)};
  double y = 0, last = 0;
  for (int t = 0; t < rows; ++t) {
    recording.states(t, 0) = y + kSensor * random.Normal();
    const double next = (1 - kSpring) * y + kDamping * (y - last) + recording.controls(t, 0) +
                        kProcess * random.Normal();
    last = t == 0 ? y : std::exchange(y, next);
  }
  return recording;
}

// The same estimate as one least-squares problem in all true values: an equation for each
// observation and one for each step.
TEST(Smoother, GivesThePosteriorMeanOfAllStates) {
  constexpr int kRows = 30;
  std::vector<Recording> recordings = {Observed(kRows)};
  const Recording& recording = recordings[0];
  Matrix equations(0, kRows), sides(0, 1);
  for (int t = 0; t < kRows; ++t) {
    Vector row(kRows);
    row[t] = 1 / kSensor;
    equations.AppendRow(row), sides.AppendRow(Vector{recording.states(t, 0) / kSensor});
    if (t < 2) continue;
    row[t] = 1 / kProcess, row[t - 1] = (kSpring - 1 - kDamping) / kProcess,
    row[t - 2] = kDamping / kProcess;
    equations.AppendRow(row), sides.AppendRow(Vector{recording.controls(t - 1, 0) / kProcess});
  }
  const Matrix across = Transposed(equations);
  const Matrix expected = Times(Inverse(Times(across, equations)), Times(across, sides));

  const Transitions data = Pair(recordings, {OneStep()});
  FilterPass(OneStep(), Spring(), {{kProcess}, {kSensor}}, data).Smooth(recordings);
  EXPECT_LT(MaxDifference(recording.states, expected), 1e-10);
}

TEST(Smoother, TellsSensorNoiseFromProcessNoise) {
  const std::vector<Recording> recordings = {Observed(5000)};
  const NoiseLevels noise =
      EstimateNoise(OneStep(), Spring(), Pair(recordings, {OneStep()}), {{1}, {1}}, false, 20);
  EXPECT_NEAR(noise.process[0], kProcess, 0.1 * kProcess);
  EXPECT_NEAR(noise.sensor[0], kSensor, 0.05 * kSensor);
}

}  // namespace
}  // namespace knr
