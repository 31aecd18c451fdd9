#pragma once

#include <mujoco/mujoco.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

// MuJoCo's C interface, made to throw where it would print or exit. mjVERSION_HEADER is 313 for
// version 3.1.3, but from 3.5.0 on it has the form 3005000.
namespace knr::mj {

using Model = std::unique_ptr<mjModel, decltype(&mj_deleteModel)>;
using Data = std::unique_ptr<mjData, decltype(&mj_deleteData)>;

// While one lives, this thread's warnings are dropped and its errors throw std::runtime_error.
// MuJoCo's handlers are process-wide, so other threads and other users keep their own.
class Quiet {
 public:
  Quiet();
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet();
};

// From the file `name`, or from `text` if that is not null.
Model Load(const std::string& name, const std::string* text = nullptr);

// A CRC-32 of the model's options and arrays, except for the paths of its assets.
std::uint32_t Checksum(const mjModel& model);

// The object's name, or its index if it has none.
std::string Name(const mjModel& model, mjtObj type, int index);

// Throws, with the nearest name, if there is no such object.
int Find(const mjModel& model, mjtObj type, int count, const std::string& name);

int Actuators(const mjModel& model);

// An entry of ctrl. If its actuator has several, its name is like "elbow pos".
struct Input {
  std::string actuator, name;
};
std::vector<Input> Inputs(const mjModel& model);

// Takes `steps` steps. If MuJoCo reports any trouble, it tells the FailureWatch, resets `data` and
// returns false.
bool Step(const mjModel& model, int steps, mjData& data);

}  // namespace knr::mj
