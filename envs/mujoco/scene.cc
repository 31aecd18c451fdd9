// Geoms as flat shapes, by parallel projection.
#include <algorithm>
#include <cmath>

#include "knr/envs/mujoco.h"

namespace knr {
namespace {

using Point = std::array<double, 3>;

Point InWorld(const Geom& geom, const Point& corner) {
  Point point = geom.centre;
  for (size_t i = 0; i < 9; ++i) {
    point[i / 3] += geom.axes[i] * corner[i % 3] * geom.half_sizes[i % 3];
  }
  return point;
}

std::vector<Shape> Draw(const std::vector<Geom>& geoms, const Camera& camera) {
  const auto first = std::find_if(geoms.begin(), geoms.end(), [](auto& g) { return g.tree > 0; });
  Point origin = {};
  if (camera.follows && first != geoms.end()) origin = {first->centre[0], first->centre[1], 0};
  const double turn = camera.azimuth * kPi / 180, tilt = camera.elevation * kPi / 180;
  const auto project = [&](const Point& point) {
    const double x = point[0] - origin[0], y = point[1] - origin[1];
    const double depth = y * std::cos(turn) - x * std::sin(turn);
    return std::array{x * std::cos(turn) + y * std::sin(turn),
                      point[2] * std::cos(tilt) + depth * std::sin(tilt)};
  };
  std::vector<Shape> shapes;
  for (const Geom& geom : geoms) {
    const int color = geom.tree == 0 ? -1 : geom.tree == first->tree ? 0 : 1;
    const auto add = [&](const Point& from, const Point& to, double radius) {
      const auto [x, y] = project(from);
      const auto [x2, y2] = project(to);
      shapes.push_back({x, y, x2, y2, radius, color});
    };
    if (geom.kind == Geom::Kind::kRod) {
      add(InWorld(geom, {0, 0, -1}), InWorld(geom, {0, 0, 1}), geom.half_sizes[0]);
    }
    for (int edge = 0; geom.kind == Geom::Kind::kBox && edge < 12; ++edge) {
      Point from, to;
      from[edge / 4] = -1;
      from[(edge / 4 + 1) % 3] = edge % 2 == 0 ? -1 : 1;
      from[(edge / 4 + 2) % 3] = edge % 4 < 2 ? -1 : 1;
      to = from;
      to[edge / 4] = 1;
      add(InWorld(geom, from), InWorld(geom, to), 0);
    }
    // A plane has no edge to draw, but under a camera that moves, its marks show the motion.
    constexpr double kSpacing = 0.25;
    for (int mark = 0; geom.kind == Geom::Kind::kPlane && camera.follows && mark < 81; ++mark) {
      const int column = mark % 9 - 4, row = mark / 9 - 4;
      const Point point = {kSpacing * (std::round(origin[0] / kSpacing) + column),
                           kSpacing * (std::round(origin[1] / kSpacing) + row), geom.centre[2]};
      if (row == 0 || camera.elevation != 0) add(point, point, 0);
    }
  }
  return shapes;
}

}  // namespace

Scene MujocoScene(const MujocoPtr& robot, Camera camera, int offset) {
  return {.draw = [=](ConstVectorRef state) {
    return Draw(robot->Geoms(state.subspan(offset, robot->states())), camera);
  }};
}

}  // namespace knr
