#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "knr/envs/task.h"

namespace knr {

// Whether the library was built with MuJoCo. If not, loading a model throws.
bool HasMujoco();

// What MuJoCo holds after a step. As always there, `sensors` and `body_positions` are from the
// start of the last substep.
struct MujocoReading {
  ConstVectorRef positions, velocities;
  ConstMatrixRef body_positions;
};

struct MujocoOptions {
  int substeps = 1;                       // calls of mj_step in a step
  std::vector<std::string> sensors = {};  // those whose readings are states too
  // Puts so many entries before the others, for an observation that is not MuJoCo's own state.
  int observations = 0;
  std::function<void(const MujocoReading&, VectorRef observation)> observe = nullptr;
};

// A shape of the model, in the world's frame.
struct Geom {
  enum class Kind { kPlane, kRod, kBox };  // a rod is round, about its z axis
  Kind kind;
  std::array<double, 3> half_sizes, centre;
  std::array<double, 9> axes;  // a rotation, row by row
  int tree;                    // 0 for the world's; bodies that are joined share one
};

// An MJCF model. The state is (observations, qpos, qvel, act, sensors, hidden states), and the next
// one follows from it and the control alone. If the simulation diverges, or runs out of room for
// contacts, the next state is NaN, which planners rank worst. Nothing is printed; a Simulation puts
// MuJoCo's reason in its exception. Batches run on all threads.
//
//   const auto robot = knr::LoadMjcf("arm.xml", {.substeps = 5, .sensors = {"tip"}});
//   const knr::Vector next = (*robot)(robot->Start(), u);
class MujocoDynamics : public Dynamics {
 public:
  using Dynamics::Dynamics;

  // With names. A hinge is an angle if a whole turn of it changes neither the dynamics nor any of
  // options.sensors.
  virtual Space state_space() const = 0;
  virtual Space control_space() const = 0;
  virtual int positions() const = 0;
  virtual double seconds() const = 0;  // of a step
  // The first state of one of options.sensors, and their number.
  virtual std::array<int, 2> Sensor(const std::string& name) const = 0;

  // The state at rest in the model's pose, or a keyframe's. `change` may edit qpos and qvel first.
  using Change = std::function<void(VectorRef positions, VectorRef velocities)>;
  virtual Vector Start(const Change& change = nullptr, const std::string& keyframe = "") const = 0;

  virtual std::vector<Geom> Geoms(ConstVectorRef state) const = 0;

  // A CRC-32 of the compiled model, with its included files and meshes. Comments, white space and
  // the files' folders do not change it; another version of MuJoCo may.
  virtual std::uint32_t Checksum() const = 0;

  // The number of hidden states, which most models do not have. They are the poses of the mocap
  // bodies that a keyframe moves, the state of plugins, the user data of plugins and callbacks, and
  // the time, if there is a plugin or a clock among options.sensors.
  virtual int hidden() const = 0;
  // The controls of an actuator, or the one control of that name.
  virtual std::vector<int> Actuator(const std::string& name) const = 0;
  // A keyframe's ctrl, or with no keyframe MuJoCo's neutral control.
  virtual Vector StartControl(const std::string& keyframe = "") const = 0;
};

using MujocoPtr = std::shared_ptr<const MujocoDynamics>;

// From a file, or from its text. A bad model throws Error, with MuJoCo's message. So does one with
// sleeping or a delayed actuator, or with a delay or an interval on one of options.sensors.
MujocoPtr LoadMjcf(const std::filesystem::path& path, MujocoOptions options = {});
MujocoPtr ParseMjcf(const std::string& text, MujocoOptions options = {});

// A Change that adds uniform noise within ±size to every entry. A quaternion is instead turned by a
// rotation vector whose three entries are such noise, in radians.
MujocoDynamics::Change Jitter(double size, Random& random);

// In degrees. At 0 and 0 it looks along y, with x to the right.
struct Camera {
  double azimuth = 0, elevation = 0;
  bool follows = false;  // the first geom that moves
};

// Draws the geoms for reports. The robot's state begins at `offset` in the task's.
Scene MujocoScene(const MujocoPtr& robot, Camera camera = {}, int offset = 0);

}  // namespace knr
