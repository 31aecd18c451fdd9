#ifdef KNR_MUJOCO
#include <tbb/enumerable_thread_specific.h>

#include "knr/core/internal/require.h"
#include "knr/core/threads.h"
#include "knr/envs/mujoco.h"
#include "library.h"

namespace knr {
namespace {

// Where each part of the state lies.
struct Layout {
  Layout(const mjModel& model, const MujocoOptions& options)
      : positions(options.observations),
        velocities(positions + static_cast<int>(model.nq)),
        activations(velocities + static_cast<int>(model.nv)),
        readings(activations + static_cast<int>(model.na)),
        size(readings) {
    Require(options.substeps >= 1, "substeps is {}; it must be positive", options.substeps);
    Require(options.observations >= 0 && (options.observations > 0) == (options.observe != nullptr),
            "give both a number of observations and a function that makes them, or neither");
    Require(model.nq > 0, "the model has no joints");
    for (const std::string& name : options.sensors) {
      sensors.push_back(mj::Find(model, mjOBJ_SENSOR, static_cast<int>(model.nsensor), name));
      size += model.sensor_dim[sensors.back()];
    }
  }

  int positions, velocities, activations, readings, size;
  std::vector<int> sensors;
};

class Simulator final : public MujocoDynamics {
 public:
  Simulator(mj::Model model, MujocoOptions options)
      : MujocoDynamics(Layout(*model, options).size, static_cast<int>(model->nu)),
        model_(std::move(model)),
        options_(std::move(options)),
        at_(*model_, options_),
        data_([this] {
          const mj::Quiet guard;
          return mj::Data(mj_makeData(model_.get()), mj_deleteData);
        }) {}

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch&) const override {
    mjData& data = Load(x);
    std::copy_n(u.begin(), controls(), data.ctrl);
    if (!mj::Step(*model_, options_.substeps, data)) return Fill(next, std::nan(""));
    Store(data, next);
    // MuJoCo looks at a state only when the next step begins.
    if (std::any_of(next.begin(), next.end(), mju_isBad)) Fill(next, std::nan(""));
  }

  // A sample takes so long that threads share samples, and not tiles.
  void StepBatch(ConstBatch x, ConstBatch u, Batch next, Scratch& scratch) const override {
    Scratch::Frame frame(scratch);
    const MatrixRef before = frame.TakeMatrix(x.samples, states());
    const MatrixRef after = frame.TakeMatrix(x.samples, states());
    const MatrixRef applied = frame.TakeMatrix(x.samples, controls());
    ParallelFor(x.samples, [&](int k, int) {
      Scratch unused;
      ReadSample(x, k, before[k]);
      ReadSample(u, k, applied[k]);
      Step(before[k], applied[k], after[k], unused);
    });
    for (int k = 0; k < x.samples; ++k) WriteSample(after[k], k, next);
  }

  void StepRows(ConstMatrixRef x, ConstMatrixRef u, MatrixRef next) const override {
    ParallelFor(x.rows, [&](int i, int) {
      Scratch unused;
      Step(x[i], u[i], next[i], unused);
    });
  }

  Batching batching() const override { return Batching::kWhole; }

  Space state_space() const override {
    Space space = Space::Unbounded(states());
    space.names.resize(states());
    const auto name = [&](int first, int count, const std::string& stem) {
      for (int i = 0; i < count; ++i) {
        space.names[first + i] = count == 1 ? stem : fmt::format("{} {}", stem, i);
      }
    };
    name(0, at_.positions, "observation");
    name(at_.activations, at_.readings - at_.activations, "activation");
    for (int j = 0; j < model_->njnt; ++j) {
      const int type = model_->jnt_type[j], first = at_.positions + model_->jnt_qposadr[j];
      const int freedoms = type == mjJNT_FREE ? 6 : type == mjJNT_BALL ? 3 : 1;
      const std::string joint = mj::Name(*model_, mjOBJ_JOINT, j);
      name(first, freedoms == 1 ? 1 : freedoms + 1, joint);
      name(at_.velocities + model_->jnt_dofadr[j], freedoms, joint + " velocity");
      if (type == mjJNT_HINGE && !model_->jnt_limited[j] && model_->jnt_stiffness[j] == 0) {
        space.angles.push_back(first);
      }
    }
    for (const std::string& sensor : options_.sensors) {
      name(Sensor(sensor)[0], Sensor(sensor)[1], sensor);
    }
    return space;
  }

  Space control_space() const override {
    Space space = Space::Unbounded(controls());
    const ConstMatrixRef ranges{model_->actuator_ctrlrange, controls(), 2};
    for (int j = 0; j < controls(); ++j) {
      space.names.push_back(mj::Name(*model_, mjOBJ_ACTUATOR, j));
      if (!model_->actuator_ctrllimited[j]) continue;
      space.lower[j] = ranges(j, 0);
      space.upper[j] = ranges(j, 1);
    }
    return space;
  }

  int positions() const override { return at_.velocities - at_.positions; }
  double seconds() const override { return model_->opt.timestep * options_.substeps; }

  std::array<int, 2> Sensor(const std::string& name) const override {
    int first = at_.readings;
    for (size_t i = 0; i < at_.sensors.size(); ++i) {
      const int count = model_->sensor_dim[at_.sensors[i]];
      if (options_.sensors[i] == name) return {first, count};
      first += count;
    }
    Fail("the sensor \"{}\" is not among the options' sensors", name);
  }

  Vector Start(const Change& change, const std::string& keyframe) const override {
    const mj::Quiet guard;
    const mj::Data data(mj_makeData(model_.get()), mj_deleteData);
    if (!keyframe.empty()) {
      const int keys = static_cast<int>(model_->nkey);
      mj_resetDataKeyframe(model_.get(), data.get(), mj::Find(*model_, mjOBJ_KEY, keys, keyframe));
    }
    if (change) {
      change(VectorRef(data->qpos, model_->nq), VectorRef(data->qvel, model_->nv));
      mj_normalizeQuat(model_.get(), data->qpos);
    }
    mj_forward(model_.get(), data.get());
    Vector state(states());
    Store(*data, state);
    return state;
  }

  std::vector<Geom> Geoms(ConstVectorRef state) const override {
    RequireFinite("state", state, states());
    mjData& data = Load(state);
    mj_kinematics(model_.get(), &data);
    std::vector<Geom> geoms(model_->ngeom);
    for (std::ptrdiff_t i = 0; i < std::ssize(geoms); ++i) {
      Geom& geom = geoms[i];
      const int type = model_->geom_type[i], body = model_->geom_bodyid[i];
      const bool rod = type == mjGEOM_SPHERE || type == mjGEOM_CAPSULE || type == mjGEOM_CYLINDER;
      geom.kind = type == mjGEOM_PLANE ? Geom::Kind::kPlane
                  : rod                ? Geom::Kind::kRod
                                       : Geom::Kind::kBox;
      std::copy_n(model_->geom_size + 3 * i, 3, geom.half_sizes.begin());
      if (rod) geom.half_sizes[2] = type == mjGEOM_SPHERE ? 0 : geom.half_sizes[1];
      std::copy_n(data.geom_xpos + 3 * i, 3, geom.centre.begin());
      std::copy_n(data.geom_xmat + 9 * i, 9, geom.axes.begin());
      geom.tree = model_->body_weldid[body] == 0 ? 0 : model_->body_rootid[body];
    }
    return geoms;
  }

  std::uint32_t Checksum() const override { return mj::Checksum(*model_); }

 private:
  mjData& Load(ConstVectorRef x) const {
    mjData& data = *data_.local();
    std::copy_n(x.data() + at_.positions, model_->nq, data.qpos);
    std::copy_n(x.data() + at_.velocities, model_->nv, data.qvel);
    std::copy_n(x.data() + at_.activations, model_->na, data.act);
    return data;
  }

  void Store(const mjData& data, VectorRef state) const {
    double* end = std::copy_n(data.qpos, model_->nq, state.data() + at_.positions);
    end = std::copy_n(data.act, model_->na, std::copy_n(data.qvel, model_->nv, end));
    for (const int i : at_.sensors) {
      end = std::copy_n(data.sensordata + model_->sensor_adr[i], model_->sensor_dim[i], end);
    }
    if (!options_.observe) return;
    options_.observe({ConstVectorRef(data.qpos, model_->nq),
                      ConstVectorRef(data.qvel, model_->nv),
                      {data.xpos, static_cast<int>(model_->nbody), 3}},
                     state.first(at_.positions));
  }

  mj::Model model_;
  MujocoOptions options_;
  Layout at_;
  mutable tbb::enumerable_thread_specific<mj::Data> data_;
};

}  // namespace

bool HasMujoco() { return true; }

MujocoPtr LoadMjcf(const std::filesystem::path& path, MujocoOptions options) {
  Require(std::filesystem::is_regular_file(path), "the MJCF file {} does not exist", path.string());
  return std::make_shared<Simulator>(mj::Load(path.string()), std::move(options));
}

MujocoPtr ParseMjcf(const std::string& text, MujocoOptions options) {
  return std::make_shared<Simulator>(mj::Load("text.xml", &text), std::move(options));
}

}  // namespace knr
#endif
