#include "knr/core/adaptor.h"
#include "knr/envs/tasks.h"

namespace knr {

Task Unicycle() {
  const auto step = [](const auto* x, const auto* u, auto* next) {
    const auto cosine = cos(x[2]), sine = sin(x[2]), distance = 0.1 * u[0];
    next[0] = x[0] + distance * cosine;
    next[1] = x[1] + distance * sine;
    next[2] = x[2] + 0.1 * u[1];
  };
  const auto draw = [](ConstVectorRef x) {
    return std::vector{Shape::Disc(x[0], x[1], 0.05),
                       Shape::Line(x[0], x[1], x[0] + 0.15 * cos(x[2]), x[1] + 0.15 * sin(x[2]))};
  };
  Space observations = Space::Unbounded(3), controls = Space::Unbounded(2);
  observations.names = {"x", "y", "heading"};
  controls.names = {"speed", "turn rate"};
  return {.problem = {.observations = observations,
                      .controls = controls,
                      .cost = QuadraticCost({{50, 50, 50}, {0.5, 0.5}, {50, 50, 50}}),
                      .steps = 200,
                      .horizon = 20},
          .dynamics = MakeDynamics<3, 2>(step),
          .start = [](Random&) { return Vector{-1, -1, 1}; },
          .open_loop = true,
          .scene = {.background = {Shape::Disc(0, 0, 0.03)}, .draw = draw, .has_position = true}};
}

}  // namespace knr
