#include "knr/envs/closed_loops.h"

#include <cmath>

#include "knr/core/scalar.h"
#include "knr/envs/runge_kutta.h"

namespace knr {
namespace {

using Point = std::array<double, 2>;
constexpr double kStep = 0.02;

// 8 s.
template <typename Rate>
Matrix Integrate(Point x, const Rate& rate) {
  Matrix path(401, 2);
  for (int t = 0; t < path.rows(); ++t, x = RungeKutta(x, kStep, rate)) Copy(x, path[t]);
  return path;
}

}  // namespace

ClosedLoop DampedPendulum() {
  return {{"angle", "angular velocity"}, kStep, false, [](Random& random) {
            return Integrate({random.Uniform(-2, 2), random.Uniform(-2, 2)}, [](const Point& x) {
              return Point{x[1], -2 * x[1] - 9.81 * std::sin(x[0])};
            });
          }};
}

ClosedLoop ReversedVanDerPol() {
  return {
      {"x", "y"}, kStep, false, [](Random& random) {
        const double radius = 1.5 * std::sqrt(random.Uniform()), angle = random.Uniform(-kPi, kPi);
        return Integrate({radius * std::cos(angle), radius * std::sin(angle)}, [](const Point& x) {
          return Point{-x[1], x[0] + (x[0] * x[0] - 1) * x[1]};
        });
      }};
}

}  // namespace knr
