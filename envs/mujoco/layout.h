#pragma once

#include <string>
#include <vector>

#include "knr/envs/mujoco.h"
#include "library.h"

namespace knr::mj {

// Which parts of mjData make up a state, and where each lies in it.
class Layout {
 public:
  // Throws if the model keeps state that cannot be carried, or cannot give a sensor's reading.
  Layout(const mjModel& model, const MujocoOptions& options);

  // Sets all of `data` that a step reads, except for the control.
  void Load(ConstVectorRef state, mjData& data) const;
  // Writes all of `state`, except for the observations.
  void Store(const mjData& data, VectorRef state) const;
  std::vector<std::string> Names() const;

  // The first entry of each part, and the length of the whole.
  int positions, velocities, activations, readings, hidden, size;
  std::vector<int> sensors;  // MuJoCo's numbers for the options' sensors

 private:
  // Entries of one of mjData's arrays, which are hidden states.
  struct Slice {
    mjtNum* mjData::* array;
    int first, count;
    std::string name;
  };

  void FindHiddenStates();

  const mjModel& model_;
  std::vector<Slice> slices_;
  bool has_time_ = false;  // as the last state
};

}  // namespace knr::mj
