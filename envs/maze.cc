// A 5×5 maze on [−1, 1]², whose goal lies behind two walls and past a decoy.
#include "knr/core/adaptor.h"
#include "knr/envs/tasks.h"
#include "knr/features/maps.h"

namespace knr {
namespace {

// A level wall at the height y, between `left` and `right`.
struct Wall {
  double y, left, right;
};
constexpr Wall kWalls[] = {{-0.75, -1.25, 0.25}, {0.25, -0.25, 1.25}};

template <typename T>
T CellCentre(const T& coordinate) {
  return 0.5 * Floor(Clamp(2.0 * coordinate + 0.5, -2, 2));
}

Scene MazeScene() {
  Scene scene{.background = {Shape::Disc(1, 1, 0.16)},
              .draw = [](ConstVectorRef x) { return std::vector{Shape::Disc(x[0], x[1], 0.11)}; },
              .has_position = true};
  for (const Wall& wall : kWalls) {
    scene.background.push_back(Shape::Line(wall.left, wall.y, wall.right, wall.y));
  }
  for (const double side : {-1.25, 1.25}) {
    scene.background.push_back(Shape::Line(-1.25, side, 1.25, side));
    scene.background.push_back(Shape::Line(side, -1.25, side, 1.25));
  }
  return scene;
}

}  // namespace

Task Maze() {
  const auto step = []<typename T>(const T* x, const T* u, T* next) {
    // The moves are left, up, right and down.
    const T& move = u[0];
    const double none = 0;
    T rise(Select(move >= 0.5, -0.5, Select(move >= -0.5 && move < 0.0, 0.5, none)));
    const T run(Select(move < -0.5, -0.5, Select(move >= 0.0 && move < 0.5, 0.5, none)));
    for (const Wall& wall : kWalls) {
      const auto crosses = Abs(x[1] + 0.5 * rise - wall.y) < 0.1;
      rise = Select(crosses && x[0] > wall.left && x[0] < wall.right, none, rise);
    }
    next[0] = Clamp(x[0] + run, -1, 1);
    next[1] = Clamp(x[1] + rise, -1, 1);
  };
  const auto nominal = [](const auto* x, const auto*, auto* next) {
    next[0] = CellCentre(x[0]);
    next[1] = CellCentre(x[1]);
  };
  const auto cost = [](const auto*, const auto*, const auto* next) {
    return Square(next[0] - 1.0) + Square(next[1] - 1.0);
  };
  const auto success = [](const Episode& episode) {
    for (int t = 0; t <= episode.steps(); ++t) {
      if (episode.true_states()(t, 0) == 1 && episode.true_states()(t, 1) == 1) return true;
    }
    return false;
  };
  return {
      .problem = {.observations = {.lower = {-1, -1}, .upper = {1, 1}, .names = {"x", "y"}},
                  .controls = {.lower = {-1},
                               .upper = {1},
                               .levels = {{0, {-0.75, -0.25, 0.25, 0.75}}},
                               .names = {"move"}},
                  .cost = MakeCost<2, 1>(cost),
                  .steps = 30,
                  .horizon = 20,
                  .prior = {.features =
                                OneHotFeatures({-1.25, -1.25, -1}, {1.25, 1.25, 1}, {5, 5, 4}),
                            .nominal = MakeDynamics<2, 1>(nominal),
                            .noise = 0.05,
                            .weight_deviation = 0.5,
                            // Each row of W has at most 50 moves of 0.5, and the rows share none.
                            .weight_bound = 0.5 * std::sqrt(50.0)}},
      .dynamics = MakeDynamics<2, 1>(step),
      .start = [](Random&) { return Vector{-1, -1}; },
      .success = success,
      .scene = MazeScene()};
}

}  // namespace knr
