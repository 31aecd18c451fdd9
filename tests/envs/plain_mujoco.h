#pragma once

#include <mujoco/mujoco.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>

#include "testing.h"

namespace knr {

// MuJoCo with nothing of knr's, to compare with.
struct PlainMujoco {
  explicit PlainMujoco(const std::string& mjcf) {
    const std::string path = TemporaryFile().path.string() + ".xml";
    std::ofstream(path) << mjcf;
    char message[1000] = "";
    model = mj_loadXML(path.c_str(), nullptr, message, sizeof message);
    std::filesystem::remove(path);
    if (!model) throw std::runtime_error(message);
    data = mj_makeData(model);
  }
  PlainMujoco(const PlainMujoco&) = delete;
  PlainMujoco& operator=(const PlainMujoco&) = delete;
  ~PlainMujoco() {
    mj_deleteData(data);
    mj_deleteModel(model);
  }

  // Returns qpos, qvel, act and every sensor. The solver starts cold, as in knr.
  Vector Step(const Vector& control, int substeps) {
    std::ranges::copy(control, data->ctrl);
    std::fill_n(data->qacc_warmstart, model->nv, 0);
    for (int i = 0; i < substeps; ++i) mj_step(model, data);
    Vector state(data->qpos, data->qpos + model->nq);
    state.insert(state.end(), data->qvel, data->qvel + model->nv);
    state.insert(state.end(), data->act, data->act + model->na);
    state.insert(state.end(), data->sensordata, data->sensordata + model->nsensordata);
    return state;
  }

  mjModel* model;
  mjData* data;
};

// Two links on the hinges "a" and "b", with no contacts. `sections` follows the bodies, and `a`
// holds more attributes of the first hinge.
inline std::string TwoLinks(const std::string& sections, const std::string& a = "") {
  return R"(<mujoco><default><geom contype="0" conaffinity="0"/></default>
    <worldbody><site name="post" pos="0.3 0 1"/>
      <body name="upper"><joint name="a" axis="0 1 0" )" +
         a + R"(/><geom pos="0.2 0 0" size="0.1"/>
        <body name="lower" pos="0.4 0 0"><joint name="b" axis="0 1 0"/>
          <geom pos="0.2 0 0" size="0.1"/><site name="tip" pos="0.3 0 0"/>
      </body></body></worldbody>)" +
         sections + "</mujoco>";
}

}  // namespace knr
