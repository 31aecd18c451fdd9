#ifdef KNR_MUJOCO
#include "layout.h"

#include <algorithm>

#include "core/require.h"

namespace knr::mj {
namespace {

// Delays, intervals and sleep go by time stamps and counters. Those would not survive the single
// precision of rollouts, or the small changes by which derivatives are taken.
void RequireNoMemory([[maybe_unused]] const mjModel& model) {
#ifdef mjMINAWAKE
  Require((model.opt.enableflags & mjENBL_SLEEP) == 0,
          "the model lets bodies sleep, which knr cannot simulate; remove sleep=\"enable\" from "
          "its <flag>");
#endif
#if mjVERSION_HEADER >= 3005000
  for (int i = 0; i < Actuators(model); ++i) {
    Require(model.actuator_delay[i] == 0,
            "the actuator \"{}\" has a delay, which knr cannot simulate; remove it, or model the "
            "lag with dyntype=\"filter\"",
            Name(model, mjOBJ_ACTUATOR, i));
  }
#endif
}

void RequireReadable(const mjModel& model, int sensor) {
  const auto refuse_if = [&](bool condition, std::string_view reason) {
    Require(!condition, "the sensor \"{}\" {}", Name(model, mjOBJ_SENSOR, sensor), reason);
  };
  refuse_if((model.opt.disableflags & mjDSBL_SENSOR) != 0,
            "is turned off; remove sensor=\"disable\" from the model's <flag>");
  refuse_if(model.sensor_type[sensor] == mjSENS_USER && !mjcb_sensor,
            "is a user sensor, and no mjcb_sensor callback is set to compute it");
#if mjVERSION_HEADER < 314
  refuse_if((model.opt.enableflags & mjENBL_SENSORNOISE) != 0 && model.sensor_noise[sensor] > 0,
            "has noise, which MuJoCo draws with no seed; remove sensornoise from the <flag>");
#endif
#if mjVERSION_HEADER >= 3005000
  refuse_if(model.sensor_delay[sensor] != 0, "has a delay, which knr cannot simulate; remove it");
  refuse_if(model.sensor_interval[std::ptrdiff_t{2} * sensor] != 0,
            "has an interval, which knr cannot simulate; remove it");
#endif
}

// Whether any keyframe gives a mocap body another pose than the model does.
bool KeyframesMove(const mjModel& model, std::ptrdiff_t body) {
  for (std::ptrdiff_t key = 0; key < model.nkey; ++key) {
    const std::ptrdiff_t row = key * model.nmocap + model.body_mocapid[body];
    const auto differs = [&](const mjtNum* keyed, const mjtNum* own, int count) {
      return !std::equal(own + count * body, own + count * (body + 1), keyed + count * row);
    };
    if (differs(model.key_mpos, model.body_pos, 3)) return true;
    if (differs(model.key_mquat, model.body_quat, 4)) return true;
  }
  return false;
}

bool HasCallbacks() {
  return mjcb_passive || mjcb_control || mjcb_contactfilter || mjcb_sensor || mjcb_act_dyn ||
         mjcb_act_gain || mjcb_act_bias;
}

}  // namespace

Layout::Layout(const mjModel& model, const MujocoOptions& options)
    : positions(options.observations),
      velocities(positions + static_cast<int>(model.nq)),
      activations(velocities + static_cast<int>(model.nv)),
      readings(activations + static_cast<int>(model.na)),
      hidden(readings),
      model_(model) {
  Require(options.observations >= 0 && (options.observations > 0) == (options.observe != nullptr),
          "give both a number of observations and a function that makes them, or neither");
  Require(model.nq > 0, "the model has no joints");
  RequireNoMemory(model);
  for (const std::string& name : options.sensors) {
    sensors.push_back(Find(model, mjOBJ_SENSOR, static_cast<int>(model.nsensor), name));
    RequireReadable(model, sensors.back());
    hidden += model.sensor_dim[sensors.back()];
  }
  FindHiddenStates();
  size = hidden + (has_time_ ? 1 : 0);
  for (const Slice& slice : slices_) size += slice.count;
}

// The rest of mjtState is the warm start, which each step clears, and inputs that stay as the model
// sets them: applied forces, and which equalities are active.
void Layout::FindHiddenStates() {
  for (int body = 0; body < model_.nbody; ++body) {
    const int mocap = model_.body_mocapid[body];
    if (mocap < 0 || !KeyframesMove(model_, body)) continue;
    const std::string name = Name(model_, mjOBJ_BODY, body);
    slices_.push_back({&mjData::mocap_pos, 3 * mocap, 3, name + " position"});
    slices_.push_back({&mjData::mocap_quat, 4 * mocap, 4, name + " orientation"});
  }
#if mjVERSION_HEADER >= 230
  const bool has_plugins = model_.nplugin > 0;
  if (const int count = static_cast<int>(model_.npluginstate); count > 0) {
    slices_.push_back({&mjData::plugin_state, 0, count, "plugin state"});
  }
#else
  const bool has_plugins = false;
#endif
  if (model_.nuserdata > 0 && (has_plugins || HasCallbacks())) {
    slices_.push_back({&mjData::userdata, 0, static_cast<int>(model_.nuserdata), "user data"});
  }
  const auto is_clock = [&](int sensor) { return model_.sensor_type[sensor] == mjSENS_CLOCK; };
  has_time_ = has_plugins || std::ranges::any_of(sensors, is_clock);
}

void Layout::Load(ConstVectorRef state, mjData& data) const {
  std::copy_n(state.data() + positions, model_.nq, data.qpos);
  std::copy_n(state.data() + velocities, model_.nv, data.qvel);
  std::copy_n(state.data() + activations, model_.na, data.act);
  std::fill_n(data.qacc_warmstart, model_.nv, 0);
  std::fill_n(data.userdata, model_.nuserdata, 0);
  const double* next = state.data() + hidden;
  for (const Slice& slice : slices_) {
    std::copy_n(next, slice.count, data.*slice.array + slice.first);
    next += slice.count;
  }
  data.time = has_time_ ? *next : 0;
}

void Layout::Store(const mjData& data, VectorRef state) const {
  double* end = std::copy_n(data.qpos, model_.nq, state.data() + positions);
  end = std::copy_n(data.act, model_.na, std::copy_n(data.qvel, model_.nv, end));
  for (const int i : sensors) {
    end = std::copy_n(data.sensordata + model_.sensor_adr[i], model_.sensor_dim[i], end);
  }
  for (const Slice& slice : slices_) {
    end = std::copy_n(data.*slice.array + slice.first, slice.count, end);
  }
  if (has_time_) *end = data.time;
}

std::vector<std::string> Layout::Names() const {
  std::vector<std::string> names;
  const auto add = [&](int count, const std::string& stem) {
    for (int i = 0; i < count; ++i) {
      names.push_back(count == 1 ? stem : std::format("{} {}", stem, i));
    }
  };
  const auto add_joints = [&](int of_a_rotation, const char* suffix) {
    for (int j = 0; j < model_.njnt; ++j) {
      const int type = model_.jnt_type[j];
      add(type == mjJNT_FREE   ? 3 + of_a_rotation
          : type == mjJNT_BALL ? of_a_rotation
                               : 1,
          Name(model_, mjOBJ_JOINT, j) + suffix);
    }
  };
  add(positions, "observation");
  add_joints(4, "");
  add_joints(3, " velocity");
  add(readings - activations, "activation");
  for (const int i : sensors) add(model_.sensor_dim[i], Name(model_, mjOBJ_SENSOR, i));
  for (const Slice& slice : slices_) add(slice.count, slice.name);
  if (has_time_) add(1, "time");
  return names;
}

}  // namespace knr::mj
#endif
