// What MuJoCo computes from the poses of bodies repeats with every turn of a hinge: contacts,
// spatial tendons, welds, and transmissions through sites. This file looks for all that reads a
// joint's coordinate itself. It goes by the model's structure, since a trial step would miss a
// limit that is many turns away, or a servo whose force is saturated.
#ifdef KNR_MUJOCO
#include "angles.h"

#include <algorithm>
#include <cmath>

#include "knr/core/matrix.h"

namespace knr::mj {
namespace {

ConstVectorRef Row(const mjtNum* table, int row, size_t columns) {
  return {table + row * columns, columns};
}

bool AnyNonzero(ConstVectorRef values) {
  return std::ranges::any_of(values, [](double value) { return value != 0; });
}

// Finds the joints whose number of turns matters.
class TurnCounters {
 public:
  TurnCounters(const mjModel& model, std::span<const int> sensors)
      : model_(model), counted_(model.njnt) {
    MarkLimitsAndSprings();
    if (Enabled(mjDSBL_EQUALITY)) MarkEqualities();
    for (int i = 0; i < Actuators(model); ++i) {
      if (ForceReadsLength(i)) MarkActuator(i);
      MarkCogging(i);
    }
    for (const int i : sensors) MarkSensor(i);
  }

  bool counted(int joint) const { return counted_[joint]; }

 private:
  bool Enabled(int constraint) const {
    return (model_.opt.disableflags & (mjDSBL_CONSTRAINT | constraint)) == 0;
  }

  // A joint moves the length of a tendon or an actuator by `ratio` for each radian. If the length
  // matters only through sin(frequency · length), a whole number of waves in a turn is harmless.
  void MarkJoint(int joint, double ratio = 1, double frequency = 0) {
    const double waves = ratio * frequency;
    if (frequency == 0 ? ratio != 0 : std::abs(waves - std::round(waves)) > 1e-9) {
      counted_[joint] = true;
    }
  }

  void MarkTendon(int tendon, double ratio = 1, double frequency = 0) {
    const int first = model_.tendon_adr[tendon];
    for (int i = first; i < first + model_.tendon_num[tendon]; ++i) {
      if (model_.wrap_type[i] != mjWRAP_JOINT) continue;
      MarkJoint(model_.wrap_objid[i], ratio * model_.wrap_prm[i], frequency);
    }
  }

  void MarkActuator(int actuator, double frequency = 0) {
#if mjVERSION_HEADER >= 3011000
    const int output = model_.actuator_outadr[actuator];
#else
    const int output = actuator;
#endif
    const double gear = Row(model_.actuator_gear, output, 6)[0];
    const int type = model_.actuator_trntype[actuator];
    const int target = model_.actuator_trnid[std::ptrdiff_t{2} * actuator];
    if (type == mjTRN_JOINT || type == mjTRN_JOINTINPARENT) MarkJoint(target, gear, frequency);
    if (type == mjTRN_TENDON) MarkTendon(target, gear, frequency);
  }

  void MarkLimitsAndSprings() {
    const bool limits = Enabled(mjDSBL_LIMIT);
    for (int i = 0; i < model_.njnt; ++i) {
      if ((limits && model_.jnt_limited[i]) || model_.jnt_stiffness[i] != 0) MarkJoint(i);
#ifdef mjNPOLY
      if (AnyNonzero(Row(model_.jnt_stiffnesspoly, i, mjNPOLY))) MarkJoint(i);
#endif
    }
    for (int i = 0; i < model_.ntendon; ++i) {
      if ((limits && model_.tendon_limited[i]) || model_.tendon_stiffness[i] != 0) MarkTendon(i);
#ifdef mjNPOLY
      if (AnyNonzero(Row(model_.tendon_stiffnesspoly, i, mjNPOLY))) MarkTendon(i);
#endif
    }
  }

  // These hold one joint or tendon to a quartic of another.
  void MarkEqualities() {
#if mjVERSION_HEADER >= 300
    const auto* active = model_.eq_active0;
#else
    const auto* active = model_.eq_active;
#endif
    for (int i = 0; i < model_.neq; ++i) {
      const int type = model_.eq_type[i];
      if (!active[i] || (type != mjEQ_JOINT && type != mjEQ_TENDON)) continue;
      const bool coupled = AnyNonzero(Row(model_.eq_data, i, mjNEQDATA).subspan(1, 4));
      for (const int one : {model_.eq_obj1id[i], coupled ? model_.eq_obj2id[i] : -1}) {
        if (one >= 0) type == mjEQ_JOINT ? MarkJoint(one) : MarkTendon(one);
      }
    }
  }

  // An affine gain or bias is p₀ + p₁·length + p₂·velocity.
  bool ForceReadsLength(int actuator) const {
    const ConstVectorRef gain = Row(model_.actuator_gainprm, actuator, mjNGAIN);
    const ConstVectorRef bias = Row(model_.actuator_biasprm, actuator, mjNBIAS);
    const int gain_type = model_.actuator_gaintype[actuator];
    const int bias_type = model_.actuator_biastype[actuator];
    bool gain_reads = gain_type == mjGAIN_AFFINE ? gain[1] != 0 : gain_type != mjGAIN_FIXED;
    bool bias_reads = bias_type == mjBIAS_AFFINE ? bias[1] != 0 : bias_type != mjBIAS_NONE;
#if mjVERSION_HEADER >= 3012000
    if (gain_type == mjGAIN_PID) gain_reads = gain[0] != 0;                        // ki
    if (gain_type == mjGAIN_DCMOTOR) gain_reads = AnyNonzero(gain.subspan(4, 2));  // kp and ki
    if (bias_type == mjBIAS_DCMOTOR) bias_reads = false;  // see MarkCogging
#endif
#if mjVERSION_HEADER >= 230
    if (model_.actuator_plugin[actuator] >= 0) return true;
#endif
    return gain_reads || bias_reads || model_.actuator_dyntype[actuator] == mjDYN_USER;
  }

  // A DC motor's cogging torque is p₀·sin(p₁·length + p₂).
  void MarkCogging([[maybe_unused]] int actuator) {
#if mjVERSION_HEADER >= 3012000
    const ConstVectorRef bias = Row(model_.actuator_biasprm, actuator, mjNBIAS);
    if (model_.actuator_biastype[actuator] == mjBIAS_DCMOTOR && bias[0] != 0 && bias[1] != 0) {
      MarkActuator(actuator, bias[1]);
    }
#endif
  }

  void MarkSensor(int sensor) {
    const int type = model_.sensor_type[sensor], object = model_.sensor_objid[sensor];
    if (type == mjSENS_JOINTPOS) MarkJoint(object);
    if (type == mjSENS_TENDONPOS) MarkTendon(object);
    if (type == mjSENS_ACTUATORPOS) MarkActuator(object);
    if (type == mjSENS_USER) counted_.assign(counted_.size(), true);
    if (type != mjSENS_FRAMEQUAT) return;
    // A turn of any hinge between a frame and its reference changes the quaternion's sign.
    const int frame = BodyOf(model_.sensor_objtype[sensor], object);
    const int reference = BodyOf(model_.sensor_reftype[sensor], model_.sensor_refid[sensor]);
    for (int j = 0; j < model_.njnt; ++j) {
      if (Moves(j, frame) != Moves(j, reference)) MarkJoint(j);
    }
  }

  int BodyOf(int type, int object) const {
    if (object < 0) return 0;  // the world
    if (type == mjOBJ_GEOM) return model_.geom_bodyid[object];
    if (type == mjOBJ_SITE) return model_.site_bodyid[object];
    return type == mjOBJ_CAMERA ? model_.cam_bodyid[object] : object;
  }

  bool Moves(int joint, int body) const {
    while (body != 0 && body != model_.jnt_bodyid[joint]) body = model_.body_parentid[body];
    return body != 0;
  }

  const mjModel& model_;
  std::vector<bool> counted_;
};

}  // namespace

std::vector<int> PeriodicHinges(const mjModel& model, std::span<const int> sensors) {
  const TurnCounters counters(model, sensors);
  std::vector<int> hinges;
  for (int j = 0; j < model.njnt; ++j) {
    if (model.jnt_type[j] == mjJNT_HINGE && !counters.counted(j)) hinges.push_back(j);
  }
  return hinges;
}

}  // namespace knr::mj
#endif
