// Adaptive control: a drone flies a circle through a wind that its controller knows nothing of.
#include <array>
#include <cmath>
#include <cstdio>

#include "knr/adaptive/adaptive_controller.h"
#include "knr/features/maps.h"

namespace {

using State = std::array<double, 4>;  // position and velocity, in a level plane
constexpr double kStep = 0.01;

// What the engineer believes: the controls are accelerations.
State NominalStep(const State& x, knr::ConstVectorRef u) {
  return {x[0] + kStep * x[2], x[1] + kStep * x[3], x[2] + kStep * u[0], x[3] + kStep * u[1]};
}

// Stands for the hardware. The drag is quadratic, in a wind that varies from place to place.
State TrueStep(const State& x, knr::ConstVectorRef u) {
  const double air[] = {x[2] - 3 - std::sin(2 * x[1]), x[3] + x[0]};
  const double drag = 0.2 * std::hypot(air[0], air[1]);
  return NominalStep(x, std::array{u[0] - drag * air[0], u[1] - drag * air[1]});
}

// The root mean square distance from the circle, in the last ten of sixty seconds.
double Fly(knr::Law law) {
  knr::AdaptiveController controller(
      {.features = knr::FourierFeatures(knr::Kernel::kGaussian, {1, 1, 2, 2}, 100, 1),
       .controls = {.lower = {-10, -10}, .upper = {10, 10}},
       .input_matrix = {{0, 0}, {0, 0}, {kStep, 0}, {0, kStep}}},
      {.law = law});
  State x = {1, 0, 0, 1};
  double squares = 0;
  for (int step = 0; step < 6000; ++step) {
    const double c = std::cos(step * kStep), s = std::sin(step * kStep);
    const State error = {x[0] - c, x[1] - s, x[2] + s, x[3] - c};
    const std::array nominal = {-c - 4 * error[0] - 4 * error[2], -s - 4 * error[1] - 4 * error[3]};
    const knr::ConstVectorRef u = controller.Act(x, nominal);
    const State predicted = NominalStep(x, u);
    x = TrueStep(x, u);
    // Only velocity-gradient reads this: the gradient of a Lyapunov function of the nominal loop.
    const State gradient = {0, 0, error[0] + error[2], error[1] + error[3]};
    controller.Observe({.next = x, .predicted = predicted, .lyapunov_gradient = gradient});
    if (step >= 5000) squares += error[0] * error[0] + error[1] * error[1];
  }
  return std::sqrt(squares / 1000);
}

}  // namespace

int main() {
  const double without = Fly(knr::Law::kNone);
  std::printf("without adaptation: %.4f m\n", without);
  int failures = 0;
  for (const knr::Law law :
       {knr::Law::kGradient, knr::Law::kNewton, knr::Law::kRls, knr::Law::kVelocityGradient}) {
    const double error = Fly(law);
    std::printf("law %d: %.4f m\n", static_cast<int>(law), error);
    failures += error < without / 10 ? 0 : 1;
  }
  return failures;
}
