#include "knr/model/model.h"
#include "testing.h"

namespace knr {
namespace {

constexpr int kRows = 600;

// A damped pendulum under random torques: the rows (angle, speed, torque). With `wall`, it bounces.
Matrix Log(std::uint64_t seed, bool wall = false, int rows = kRows) {
  Random random(seed);
  Matrix log(0, 3);
  for (double angle = 0, speed = 0; log.rows() <= rows;) {
    const double torque = random.Uniform(-2, 2);
    log.AppendRow(Vector{angle, speed, torque});
    speed += 0.15 * torque - 0.4 * std::sin(angle) - 0.01 * speed + 5e-4 * random.Normal();
    if (wall && angle > 0.3 && speed > 0) speed *= -0.9;
    angle += 0.05 * speed;
  }
  return log;
}

struct Steps {
  explicit Steps(const Matrix& log)
      : x(log.Rows(0, log.rows() - 1).Cols(0, 2)),
        u(log.Rows(0, log.rows() - 1).Cols(2, 1)),
        next(log.Rows(1, log.rows() - 1).Cols(0, 2)) {}

  Matrix x, u, next;
};

Model Fitted(const Steps& steps) {
  Model model(Space::Unbounded(2), Space::Unbounded(1), {}, {.features = 128});
  model.Fit(steps.x, steps.u, steps.next);
  return model;
}

// Of the speed, on the steps of the clean log.
double Error(const Model& model) {
  const Steps clean(Log(1));
  const Matrix predicted = model.Predict(clean.x, clean.u).mean;
  double squares = 0;
  for (int i = 0; i < kRows; ++i) squares += Square(predicted(i, 1) - clean.next(i, 1));
  return std::sqrt(squares / kRows);
}

TEST(Glitches, OneWildValueAnywhereIsLeftOutAndCounted) {
  const Model clean = Fitted(Steps(Log(1)));
  EXPECT_EQ(clean.outliers(), 0);
  for (const auto& [row, column, size] :
       std::initializer_list<std::tuple<int, int, double>>{{300, 1, 2},
                                                           {300, 1, 0.03},
                                                           {77, 0, -0.5},
                                                           {500, 1, 1e9},
                                                           {0, 1, 2},
                                                           {kRows, 1, 2},
                                                           {0, 0, 1000},
                                                           {200, 2, 1000}}) {
    Matrix log = Log(1);
    log(row, column) += size;
    const Model model = Fitted(Steps(log));
    EXPECT_EQ(model.outliers(), 1) << row << " " << column << " " << size;
    EXPECT_LT(Error(model), 1.25 * Error(clean)) << row << " " << column << " " << size;
    EXPECT_LT(model.seen().Width(1), 1.01 * clean.seen().Width(1));
  }
}

TEST(Glitches, SoAreManyOfSeveralSizes) {
  Matrix log = Log(1);
  for (int k = 0; k < 8; ++k) log(40 + 70 * k, k % 2) += std::pow(-3, k - 2);
  const Model model = Fitted(Steps(log));
  EXPECT_EQ(model.outliers(), 8);
  EXPECT_LT(Error(model), 1.25 * Error(Fitted(Steps(Log(1)))));
}

TEST(Glitches, SoIsOneAmongTransitionsInNoOrder) {
  Steps steps(Log(1));
  std::vector<int> order(kRows);
  for (int i = 0; i < kRows; ++i) order[i] = i * 7 % kRows;
  for (Matrix* part : {&steps.x, &steps.u, &steps.next}) *part = SelectRows(*part, order);
  steps.next(100, 1) += 2;
  const Model model = Fitted(steps);
  EXPECT_EQ(model.outliers(), 1);
  EXPECT_LT(Error(model), 1.25 * Error(Fitted(Steps(Log(1)))));
}

TEST(Glitches, SoIsOneInALongLog) {
  Matrix log = Log(1, false, 30'000);
  log(12'345, 1) += 1;
  EXPECT_EQ(Fitted(Steps(log)).outliers(), 1);
}

TEST(Glitches, ImpactsAreNone) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    const Model model = Fitted(Steps(Log(seed, true)));
    EXPECT_EQ(model.outliers(), 0);
    EXPECT_EQ(model.transitions(), kRows);
  }
}

}  // namespace
}  // namespace knr
