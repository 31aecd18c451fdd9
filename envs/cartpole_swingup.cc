// The cart-pole of PILCO (Deisenroth and Rasmussen, 2011). θ = 0 hangs down.
#include <numeric>

#include "knr/core/adaptor.h"
#include "knr/envs/runge_kutta.h"
#include "knr/envs/tasks.h"

namespace knr {
namespace {

constexpr double kLength = 0.6;

// The state is (x, ẋ, θ, θ̇).
template <typename T>
std::array<T, 4> Rate(const std::array<T, 4>& state, const T& force) {
  constexpr double kPoleMass = 0.5, kMass = 1.0, kFriction = 0.1, kGravity = 9.82;
  const T sine = sin(state[2]), cosine = cos(state[2]);
  const T drive = force - kFriction * state[1];
  const T whirl = kPoleMass * kLength * Square(state[3]) * sine;
  const T inverse = 1.0 / (4 * kMass - 3 * kPoleMass * Square(cosine));
  return {
      state[1], (2.0 * whirl + 3 * kPoleMass * kGravity * sine * cosine + 4.0 * drive) * inverse,
      state[3],
      ((3.0 * whirl + 6.0 * drive) * cosine + 6 * kMass * kGravity * sine) * inverse / -kLength};
}

}  // namespace

Task CartPoleSwingUp() {
  const auto step = []<typename T>(const T* x, const T* u, T* next) {
    constexpr int kSubsteps = 10;
    const T force = Clamp(u[0], -10, 10);
    std::array<T, 4> state = {x[0], x[1], Atan2(x[3], x[2]), x[4]};
    for (int i = 0; i < kSubsteps; ++i) {
      state = RungeKutta(state, 0.1 / kSubsteps, [&](const auto& at) { return Rate(at, force); });
    }
    next[0] = state[0];
    next[1] = state[1];
    next[2] = cos(state[2]);
    next[3] = sin(state[2]);
    next[4] = state[3];
  };
  const auto cost = [](const auto* x, const auto*) {
    const auto squared_distance = Square(x[0] + kLength * x[3]) + Square(kLength * (x[2] + 1.0));
    return 1.0 - exp(squared_distance / (-2 * 0.25 * 0.25));
  };
  const auto start = [](Random& random) {
    const Vector s = random.Normal(1, 4, 0.1).values();
    return Vector{s[0], s[1], cos(s[2]), sin(s[2]), s[3]};
  };
  const auto success = [](const Episode& episode) {
    const int count = std::min(10, episode.steps());
    return std::accumulate(episode.rewards.end() - count, episode.rewards.end(), 0.0) >
           -0.1 * count;
  };
  const auto draw = [](ConstVectorRef x) {
    return std::vector{Shape::Disc(x[0], 0, 0.08),
                       Shape::Line(x[0], 0, x[0] + kLength * x[3], -kLength * x[2])};
  };
  Space observations = Space::Unbounded(5);
  observations.names = {"position", "velocity", "cos θ", "sin θ", "angular velocity"};
  return {.problem = {.observations = observations,
                      .controls = {.lower = {-10}, .upper = {10}, .names = {"force"}},
                      .cost = MakeCost<5, 1>(cost),
                      .steps = 40,
                      .horizon = 10},
          .dynamics = MakeDynamics<5, 1>(step),
          .start = start,
          .success = success,
          .scene = {.background = {Shape::Line(-1.5, 0, 1.5, 0), Shape::Disc(0, kLength, 0.04)},
                    .draw = draw}};
}

}  // namespace knr
