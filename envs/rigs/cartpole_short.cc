// The swing-up of cartpole_swingup.cc, on a short track.
#include "knr/envs/tasks.h"
#include "sensors.h"

namespace knr {

Task ShortCartPole() {
  constexpr double kTrack = 0.5, kInfinity = std::numeric_limits<double>::infinity();
  Task task = CartPoleSwingUp();
  task.problem.limits = {Vector(5, -kInfinity), Vector(5, kInfinity)};
  task.problem.limits.lower[0] = -kTrack, task.problem.limits.upper[0] = kTrack;
  task.problem.fallback = [](ConstVectorRef x) { return Vector{-4 * x[0] - 2.5 * x[1]}; };
  task.scene.background[0] = Shape::Line(-kTrack, 0, kTrack, 0);
  return WithSensors(std::move(task), {.delay = 1,
                                       .noise = {0.001, 0.005, 0.002, 0.002, 0.01},
                                       .steps = {0.0005, 0.002, 0.001, 0.001, 0.005}});
}

}  // namespace knr
