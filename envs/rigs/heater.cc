// Two heaters that warm each other, in °C, with a step of 3 s. Nothing but the room cools them.
#include "knr/core/adaptor.h"
#include "knr/core/tracking.h"
#include "knr/envs/tasks.h"
#include "sensors.h"

namespace knr {
namespace {

constexpr double kStep = 3, kRoom = 21;
constexpr int kSteps = 3000, kDeadSteps = 4, kStates = 4 + 2 * kDeadSteps;
constexpr double kCeiling = 57;

double SetPoint(int heater, int time) {
  constexpr double kPoints[2][10] = {{40, 48, 55, 45, 38, 50, 42, 55, 47, 52},
                                     {35, 45, 47, 52, 40, 42, 50, 55, 43, 50}};
  return kPoints[heater][std::min(time + 100 * heater, kSteps - 1) * 10 / kSteps];
}

// The state is the two sensors, the two blocks, and the powers that are on their way, oldest first.
template <typename T>
void Step(const T* x, const T* u, T* next) {
  constexpr double kPower[] = {0.42, 0.36};  // in K/s
  for (int i = 0; i < 2; ++i) {
    const T block = x[2 + i], warmer = block - kRoom;
    const T rate = kPower[i] * x[4 + i] - warmer / 180.0 - 2.5e-5 * Square(warmer) +
                   (x[3 - i] - block) / 250.0;
    next[i] = x[i] + kStep / 20 * (block - x[i]);
    next[2 + i] = block + kStep * rate;
    next[kStates - 2 + i] = Clamp(u[i], 0, 1);
  }
  std::copy_n(x + 6, kStates - 6, next + 4);
}

// A PI law for each heater, slow enough not to overshoot.
struct Fallback {
  Vector operator()(ConstVectorRef x) {
    Vector power(2);
    for (int i = 0; i < 2; ++i) {
      const double error = SetPoint(i, time) - x[i];
      integrals[i] = std::clamp(integrals[i] + 3.5e-4 * error, 0.0, 1.0);
      power[i] = 0.025 * error + integrals[i];
    }
    ++time;
    return power;
  }

  int time = 0;
  std::array<double, 2> integrals = {};
};

}  // namespace

Task Heater() {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto cost = [](const auto* x, const auto* u) {
    return Square(x[0] - x[2]) + Square(x[1] - x[3]) + 0.1 * (Square(u[0]) + Square(u[1]));
  };
  Matrix reference;
  for (int t = 0; t < kSteps; ++t) reference.AppendRow(Vector{SetPoint(0, t), SetPoint(1, t)});
  const auto start = [](Random& random) {
    Vector state(4, kRoom + random.Uniform(0, 3));
    state.resize(kStates);
    return state;
  };
  Space observations = Space::Unbounded(2);
  observations.names = {"temperature 1", "temperature 2"};
  return WithSensors(
      {.problem = {.observations = observations,
                   .controls = {.lower = {0, 0}, .upper = {1, 1}, .names = {"power 1", "power 2"}},
                   .cost = Tracking(MakeCost<4, 2>(cost), reference),
                   .steps = kSteps,
                   .limits = {{-kInfinity, -kInfinity}, {kCeiling, kCeiling}},
                   .fallback = Fallback()},
       .dynamics = MakeDynamics<kStates, 2>(
           [](const auto* x, const auto* u, auto* next) { Step(x, u, next); }),
       .start = start,
       .options = {{"episodes", 2}}},
      {.delay = 1, .noise = {0.05, 0.05}, .steps = {0.0625, 0.0625}});
}

}  // namespace knr
