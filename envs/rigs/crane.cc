// A trolley with a load on a rope, at 100 Hz. Only the two positions are measured.
#include "knr/core/adaptor.h"
#include "knr/core/tracking.h"
#include "knr/envs/runge_kutta.h"
#include "knr/envs/tasks.h"
#include "sensors.h"

namespace knr {
namespace {

constexpr double kStep = 0.01, kRope = 0.5, kRail = 0.6, kSwing = 0.25;
constexpr int kSteps = 3000;

// The state is (x, θ, ẋ, θ̇).
template <typename T>
std::array<T, 4> Rate(const std::array<T, 4>& state, const T& force) {
  constexpr double kTrolley = 2, kLoad = 0.5, kGravity = 9.81;
  const auto& [x, angle, speed, turn] = state;
  const T sine = sin(angle), cosine = cos(angle);
  const T friction = 2.0 * speed + 0.2 * tanh(speed / 0.02);
  const T acceleration =
      (force - friction + kLoad * sine * (kRope * Square(turn) + kGravity * cosine)) /
      (kTrolley + kLoad * Square(sine));
  return {speed, turn, acceleration,
          (acceleration * cosine + kGravity * sine) / -kRope - 0.05 * turn};
}

// Where the load should be.
double Target(int time) {
  constexpr double kPlaces[] = {0, 0.3, -0.2, 0.5, 0.1, -0.5, -0.1, 0.4, -0.3, 0.2};
  return kPlaces[std::min(time, kSteps - 1) * std::ssize(kPlaces) / kSteps];
}

// A PD law on the trolley, whose goal moves slowly enough to keep the swing small.
struct Fallback {
  Vector operator()(ConstVectorRef x) {
    constexpr double kSpeed = 0.3;
    if (time == 0) goal = last = x[0];
    goal += std::clamp(Target(time++) - goal, -kSpeed * kStep, kSpeed * kStep);
    speed = std::lerp(speed, (x[0] - std::exchange(last, x[0])) / kStep, 0.3);
    return {30 * (goal - x[0]) - 10 * speed};
  }

  int time = 0;
  double goal = 0, last = 0, speed = 0;
};

}  // namespace

Task Crane() {
  const auto step = []<typename T>(const T* x, const T* u, T* next) {
    const T force = Clamp(u[0], -10, 10);
    std::ranges::copy(RungeKutta(std::array{x[0], x[1], x[2], x[3]}, kStep,
                                 [&](const auto& at) { return Rate(at, force); }),
                      next);
  };
  const auto cost = [](const auto* x, const auto* u) {
    return Square(x[0] + kRope * sin(x[1]) - x[2]) + 1e-4 * Square(u[0]);
  };
  Matrix reference(kSteps, 1);
  for (int t = 0; t < kSteps; ++t) reference(t, 0) = Target(t);
  const auto draw = [](ConstVectorRef x) {
    const double across = x[0] + kRope * std::sin(x[1]), down = -kRope * std::cos(x[1]);
    return std::vector{Shape::Disc(x[0], 0, 0.04), Shape::Line(x[0], 0, across, down),
                       Shape::Disc(across, down, 0.03)};
  };
  Space observations = Space::Unbounded(2);
  observations.names = {"position", "swing"};
  return WithSensors({.problem = {.observations = observations,
                                  .controls = {.lower = {-10}, .upper = {10}, .names = {"force"}},
                                  .cost = Tracking(MakeCost<3, 1>(cost), reference),
                                  .steps = kSteps,
                                  .limits = {{-kRail, -kSwing}, {kRail, kSwing}},
                                  .fallback = Fallback()},
                      .dynamics = MakeDynamics<4, 1>(step),
                      .start =
                          [](Random& random) {
                            return Vector{random.Uniform(-0.1, 0.1), random.Uniform(-0.02, 0.02), 0,
                                          0};
                          },
                      .scene = {.background = {Shape::Line(-kRail, 0, kRail, 0)}, .draw = draw},
                      .options = {{"episodes", 2}}},
                     {.delay = 2, .noise = {2e-4, 1e-3}, .steps = {1e-4, 1.5e-3}});
}

}  // namespace knr
