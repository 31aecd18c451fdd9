// The classic control systems, with the equations and constants of Gymnasium's.
#include "knr/core/adaptor.h"
#include "knr/envs/runge_kutta.h"
#include "knr/envs/tasks.h"

namespace knr {
namespace {

Space Named(Space space, std::vector<std::string> names) {
  space.names = std::move(names);
  return space;
}

// Two uniform links of length 1 and mass 1; θ₁ = 0 hangs down, and the torque acts between them.
template <typename T>
std::array<T, 4> AcrobotRate(const std::array<T, 4>& state, const T& torque) {
  constexpr double kGravity = 9.8;
  const auto& [theta1, theta2, omega1, omega2] = state;
  const T sine = sin(theta2), cosine = cos(theta2);
  const T inertia1 = 3.5 + cosine, coupling = 1.25 + 0.5 * cosine;
  const T bias2 = 0.5 * kGravity * sin(theta1 + theta2);
  const T bias1 = 1.5 * kGravity * sin(theta1) + bias2 - sine * omega2 * (0.5 * omega2 + omega1);
  const T ratio = coupling / inertia1;
  const T alpha2 =
      (torque + ratio * bias1 - 0.5 * Square(omega1) * sine - bias2) / (1.25 - ratio * coupling);
  return {omega1, omega2, -(coupling * alpha2 + bias1) / inertia1, alpha2};
}

}  // namespace

Task Pendulum() {
  const auto step = [](const auto* x, const auto* u, auto* next) {
    next[2] = Clamp(x[2] + 0.05 * (15.0 * x[1] + 3.0 * Clamp(u[0], -2, 2)), -8, 8);
    const auto angle = Atan2(x[1], x[0]) + 0.05 * next[2];
    next[0] = cos(angle);
    next[1] = sin(angle);
  };
  const auto cost = [](const auto* x, const auto* u) {
    return Square(Atan2(x[1], x[0])) + 0.1 * Square(x[2]) + 0.001 * Square(u[0]);
  };
  const auto start = [](Random& random) {
    const double angle = random.Uniform(-kPi, kPi);
    return Vector{cos(angle), sin(angle), random.Uniform(-1, 1)};
  };
  const auto draw = [](ConstVectorRef x) {
    return std::vector{Shape::Line(0, 0, -x[1], x[0]), Shape::Disc(-x[1], x[0], 0.1)};
  };
  return {.problem = {.observations =
                          Named({{-1, -1, -8}, {1, 1, 8}}, {"cos θ", "sin θ", "angular velocity"}),
                      .controls = Named({{-2}, {2}}, {"torque"}),
                      .cost = MakeCost<3, 1>(cost),
                      .steps = 200,
                      .horizon = 40},
          .dynamics = MakeDynamics<3, 1>(step),
          .start = start,
          .scene = {.background = {Shape::Disc(0, 0, 0.04)}, .draw = draw}};
}

Task CartPole() {
  const auto step = [](const auto* x, const auto* u, auto* next) {
    constexpr double kMass = 1.1, kPoleMass = 0.1, kHalfLength = 0.5, kDt = 0.02;
    const auto sine = sin(x[2]), cosine = cos(x[2]);
    const auto push =
        (Select(u[0] > 0.0, 10.0, -10.0) + kPoleMass * kHalfLength * Square(x[3]) * sine) / kMass;
    const auto turn = (9.8 * sine - cosine * push) /
                      (kHalfLength * (4.0 / 3 - kPoleMass / kMass * Square(cosine)));
    next[0] = x[0] + kDt * x[1];
    next[1] = x[1] + kDt * (push - kPoleMass * kHalfLength / kMass * turn * cosine);
    next[2] = x[2] + kDt * x[3];
    next[3] = x[3] + kDt * turn;
  };
  const auto cost = [](const auto* x, const auto*) { return 0.01 * Square(x[0]) - cos(x[2]); };
  const auto start = [](Random& random) {
    return Space{Vector(4, -0.05), Vector(4, 0.05)}.Sample(random);
  };
  const auto draw = [](ConstVectorRef x) {
    return std::vector{Shape::Disc(x[0], 0, 0.12),
                       Shape::Line(x[0], 0, x[0] + sin(x[2]), cos(x[2]))};
  };
  return {.problem = {.observations = Named(Space::Unbounded(4),
                                            {"position", "velocity", "θ", "angular velocity"}),
                      .controls = Named(Space::Finite({-1, 1}), {"push"}),
                      .cost = MakeCost<4, 1>(cost),
                      .steps = 200,
                      .horizon = 30},
          .dynamics = MakeDynamics<4, 1>(step),
          .start = start,
          .scene = {.background = {Shape::Line(-2.4, 0, 2.4, 0)}, .draw = draw}};
}

Task MountainCar() {
  const auto step = [](const auto* x, const auto* u, auto* next) {
    const auto velocity =
        Clamp(x[1] + 0.0015 * Clamp(u[0], -1, 1) - 0.0025 * cos(3.0 * x[0]), -0.07, 0.07);
    next[0] = Clamp(x[0] + velocity, -1.2, 0.6);
    next[1] = Select(next[0] <= -1.2 && velocity < 0.0, 0.0, velocity);
  };
  const auto height = [](double x) { return 0.45 * sin(3 * x); };
  Scene scene{.draw = [height](ConstVectorRef x) {
    return std::vector{Shape::Disc(x[0], height(x[0]) + 0.05, 0.05)};
  }};
  for (int i = 0; i < 36; ++i) {
    const double x = -1.2 + 0.05 * i;
    scene.background.push_back(Shape::Line(x, height(x), x + 0.05, height(x + 0.05)));
  }
  return {.problem = {.observations = Named({{-1.2, -0.07}, {0.6, 0.07}}, {"position", "velocity"}),
                      .controls = Named({{-1}, {1}}, {"force"}),
                      .cost = MakeCost<2, 1>([](const auto* x, const auto*) { return -x[0]; }),
                      .steps = 200,
                      .horizon = 100},
          .dynamics = MakeDynamics<2, 1>(step),
          .start = [](Random& random) { return Vector{random.Uniform(-0.6, -0.4), 0}; },
          .scene = scene};
}

Task Acrobot() {
  const auto step = []<typename T>(const T* x, const T* u, T* next) {
    const T torque(Select(u[0] < -0.33, -1.0, Select(u[0] < 0.33, 0.0, 1.0)));
    const std::array<T, 4> state =
        RungeKutta(std::array<T, 4>{Atan2(x[1], x[0]), Atan2(x[3], x[2]), x[4], x[5]}, 0.2,
                   [&](const auto& at) { return AcrobotRate(at, torque); });
    next[0] = cos(state[0]);
    next[1] = sin(state[0]);
    next[2] = cos(state[1]);
    next[3] = sin(state[1]);
    next[4] = Clamp(state[2], -4 * kPi, 4 * kPi);
    next[5] = Clamp(state[3], -9 * kPi, 9 * kPi);
  };
  const auto cost = [](const auto* x, const auto*) { return x[0] + x[0] * x[2] - x[1] * x[3]; };
  const auto start = [](Random& random) {
    const Vector s = Space{Vector(4, -0.1), Vector(4, 0.1)}.Sample(random);
    return Vector{cos(s[0]), sin(s[0]), cos(s[1]), sin(s[1]), s[2], s[3]};
  };
  const auto draw = [](ConstVectorRef x) {
    const double tip_x = x[1] + x[1] * x[2] + x[0] * x[3], tip_y = x[1] * x[3] - x[0] * x[2] - x[0];
    return std::vector{Shape::Line(0, 0, x[1], -x[0]), Shape::Line(x[1], -x[0], tip_x, tip_y),
                       Shape::Disc(x[1], -x[0], 0.1)};
  };
  const Space observations{{-1, -1, -1, -1, -4 * kPi, -9 * kPi}, {1, 1, 1, 1, 4 * kPi, 9 * kPi}};
  return {
      .problem = {.observations = Named(observations, {"cos θ₁", "sin θ₁", "cos θ₂", "sin θ₂",
                                                       "angular velocity 1", "angular velocity 2"}),
                  .controls = Named(Space::Finite({-1, 0, 1}), {"torque"}),
                  .cost = MakeCost<6, 1>(cost),
                  .steps = 200,
                  .horizon = 20},
      .dynamics = MakeDynamics<6, 1>(step),
      .start = start,
      .scene = {.background = {Shape::Disc(0, 0, 0.08)}, .draw = draw}};
}

}  // namespace knr
