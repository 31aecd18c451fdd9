// A quadrotor in a vertical plane, at 50 Hz, with a pair of rotors on each side.
#include "knr/core/adaptor.h"
#include "knr/core/tracking.h"
#include "knr/envs/runge_kutta.h"
#include "knr/envs/tasks.h"
#include "sensors.h"

namespace knr {
namespace {

constexpr double kStep = 0.02, kGravity = 9.81, kArm = 0.15, kInertia = 0.015, kMostTilt = 0.6;
constexpr int kSteps = 3000;

// The state is (x, z, tilt) and their rates. A positive tilt pushes towards positive x.
template <typename T>
std::array<T, 6> Rate(const std::array<T, 6>& state, const T& left, const T& right, const T& mass) {
  constexpr double kWind = 2, kDrag = 0.1;
  const T air = state[3] - kWind, drag = kDrag * sqrt(Square(air) + Square(state[4]) + 1.0);
  return {state[3],
          state[4],
          state[5],
          ((left + right) * sin(state[2]) - drag * air) / mass,
          ((left + right) * cos(state[2]) - drag * state[4]) / mass - kGravity,
          kArm / kInertia * (left - right)};
}

Vector Target(int time) {
  const double phase = 2 * kPi * time * kStep / 6;
  return {std::sin(phase), 0.8 + 0.4 * std::sin(2 * phase)};
}

// A PD law for the position sets the tilt, and another holds that. It takes the mass as 1 kg.
struct Fallback {
  Vector operator()(ConstVectorRef x) {
    const Vector target = Target(time), ahead = Target(++time);
    const auto lag = [&](int i) { return (ahead[i] - target[i]) / kStep - x[3 + i]; };
    sag = std::clamp(sag + 3 * kStep * (target[1] - x[1]), -4.0, 4.0);
    const double lift = kGravity + 9 * (target[1] - x[1]) + 4 * lag(1) + sag;
    const double tilt = std::clamp((4 * (target[0] - x[0]) + 3 * lag(0)) / kGravity, -0.35, 0.35);
    const double turn = kInertia / kArm * (40 * (tilt - x[2]) - 9 * x[5]);
    return {(lift + turn) / 2, (lift - turn) / 2};
  }

  int time = 0;
  double sag = 0;
};

}  // namespace

Task Quadrotor() {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // The seventh state counts the steps. Halfway, the mass goes from 1 kg to 1.25 kg.
  const auto step = []<typename T>(const T* x, const T* u, T* next) {
    const T mass(Select(x[6] < 0.5 * (kSteps - 1), 1.0, 1.25));
    const T left = Clamp(u[0], 0, 10), right = Clamp(u[1], 0, 10);
    std::ranges::copy(RungeKutta(std::array{x[0], x[1], x[2], x[3], x[4], x[5]}, kStep,
                                 [&](const auto& at) { return Rate(at, left, right, mass); }),
                      next);
    next[6] = x[6] + 1.0;
  };
  const auto cost = [](const auto* x, const auto* u) {
    return Square(x[0] - x[6]) + Square(x[1] - x[7]) + 1e-3 * Square(x[5]) +
           1e-3 * (Square(u[0] - 5.0) + Square(u[1] - 5.0));
  };
  Matrix reference;
  for (int t = 0; t < kSteps; ++t) reference.AppendRow(Target(t));
  const auto draw = [](ConstVectorRef x) {
    const double across = kArm * std::cos(x[2]), up = kArm * std::sin(x[2]);
    return std::vector{Shape{x[0] - across, x[1] + up, x[0] + across, x[1] - up, 0.02}};
  };
  Space observations = Space::Unbounded(6);
  observations.names = {"x", "height", "tilt", "x rate", "climb rate", "tilt rate"};
  Limits limits{Vector(6, -kInfinity), Vector(6, kInfinity)};
  limits.lower[1] = 0, limits.lower[2] = -kMostTilt, limits.upper[2] = kMostTilt;
  return WithSensors(
      {.problem = {.observations = observations,
                   .controls = {.lower = {0, 0},
                                .upper = {10, 10},
                                .names = {"left thrust", "right thrust"},
                                .rest = {5, 5}},
                   .cost = Tracking(MakeCost<8, 2>(cost), reference),
                   .steps = kSteps,
                   .limits = limits,
                   .fallback = Fallback()},
       .dynamics = MakeDynamics<7, 2>(step),
       .start =
           [](Random& random) {
             return Vector{random.Uniform(-0.1, 0.1), random.Uniform(0.7, 0.9), 0, 0, 0, 0, 0};
           },
       .scene = {.background = {Shape::Line(-1.5, 0, 1.5, 0)}, .draw = draw, .has_position = true},
       .options = {{"episodes", 2}}},
      {.delay = 2,
       .noise = {0.002, 0.002, 0.003, 0.01, 0.01, 0.02},
       .steps = {0.001, 0.001, 0.001, 0.005, 0.005, 0.005}});
}

}  // namespace knr
