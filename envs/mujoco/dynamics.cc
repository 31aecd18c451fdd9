#ifdef KNR_MUJOCO
#include <tbb/enumerable_thread_specific.h>

#include "angles.h"
#include "core/require.h"
#include "failure.h"
#include "jitter.h"
#include "knr/core/threads.h"
#include "knr/envs/mujoco.h"
#include "layout.h"
#include "library.h"

namespace knr {
namespace {

class Simulator final : public MujocoDynamics {
 public:
  Simulator(mj::Model model, MujocoOptions options)
      : MujocoDynamics(mj::Layout(*model, options).size, static_cast<int>(model->nu)),
        model_(std::move(model)),
        options_(std::move(options)),
        at_(*model_, options_),
        data_([this] {
          const mj::Quiet guard;
          return mj::Data(mj_makeData(model_.get()), mj_deleteData);
        }) {
    Require(options_.substeps >= 1, "substeps is {}; it must be positive", options_.substeps);
  }

  void Step(ConstVectorRef x, ConstVectorRef u, VectorRef next, Scratch&) const override {
    mjData& data = Load(x);
    std::copy_n(u.begin(), controls(), data.ctrl);
    if (!mj::Step(*model_, options_.substeps, data)) return Fill(next, std::nan(""));
    Store(data, next);
    // MuJoCo looks at a state only when the next step begins.
    const auto bad = std::ranges::find_if(next, mju_isBad);
    if (bad == next.end()) return;
    mj::FailureWatch::Report([&] {
      return std::format("MuJoCo's simulation is unstable: \"{}\" has reached {:g}",
                         at_.Names()[bad - next.begin()], *bad);
    });
    Fill(next, std::nan(""));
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
    space.names = at_.Names();
    for (const int joint : mj::PeriodicHinges(*model_, at_.sensors)) {
      space.angles.push_back(at_.positions + model_->jnt_qposadr[joint]);
    }
    return space;
  }

  Space control_space() const override {
    Space space = Space::Unbounded(controls());
    const ConstMatrixRef ranges{model_->actuator_ctrlrange, controls(), 2};
    const std::vector<mj::Input> inputs = mj::Inputs(*model_);
    for (int j = 0; j < controls(); ++j) {
      space.names.push_back(inputs[j].name);
      if (!model_->actuator_ctrllimited[j]) continue;
      space.lower[j] = ranges(j, 0);
      space.upper[j] = ranges(j, 1);
    }
    return space;
  }

  int positions() const override { return at_.velocities - at_.positions; }
  int hidden() const override { return at_.size - at_.hidden; }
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

  std::vector<int> Actuator(const std::string& name) const override {
    const std::vector<mj::Input> inputs = mj::Inputs(*model_);
    std::vector<int> found;
    for (int j = 0; j < controls(); ++j) {
      if (inputs[j].actuator == name || inputs[j].name == name) found.push_back(j);
    }
    if (found.empty()) FailUnknown("actuator", name, control_space().names);
    return found;
  }

  Vector StartControl(const std::string& keyframe) const override {
    const mj::Quiet guard;
    const mj::Data data = DataAt(keyframe);
    return {data->ctrl, data->ctrl + controls()};
  }

  Vector Start(const Change& change, const std::string& keyframe) const override {
    const mj::Quiet guard;
    const mj::Data data = DataAt(keyframe);
    if (change) mj::ChangeStart(*model_, change, *data);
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
  mj::Data DataAt(const std::string& keyframe) const {
    mj::Data data(mj_makeData(model_.get()), mj_deleteData);
    if (!keyframe.empty()) {
      const int keys = static_cast<int>(model_->nkey);
      mj_resetDataKeyframe(model_.get(), data.get(), mj::Find(*model_, mjOBJ_KEY, keys, keyframe));
    }
    return data;
  }

  mjData& Load(ConstVectorRef x) const {
    mjData& data = *data_.local();
    at_.Load(x, data);
    return data;
  }

  void Store(const mjData& data, VectorRef state) const {
    at_.Store(data, state);
    if (!options_.observe) return;
    options_.observe({ConstVectorRef(data.qpos, model_->nq),
                      ConstVectorRef(data.qvel, model_->nv),
                      {data.xpos, static_cast<int>(model_->nbody), 3}},
                     state.first(at_.positions));
  }

  mj::Model model_;
  MujocoOptions options_;
  mj::Layout at_;
  mutable tbb::enumerable_thread_specific<mj::Data> data_;
};

}  // namespace

bool HasMujoco() { return true; }

MujocoPtr LoadMjcf(const std::filesystem::path& path, MujocoOptions options) {
  Require(std::filesystem::is_regular_file(path), "the MJCF file {} does not exist", path.string());
  // From a relative path, MuJoCo 3 does not find the meshes that lie beside an included file.
  const std::string absolute = std::filesystem::absolute(path).string();
  return std::make_shared<Simulator>(mj::Load(absolute), std::move(options));
}

MujocoPtr ParseMjcf(const std::string& text, MujocoOptions options) {
  return std::make_shared<Simulator>(mj::Load("text.xml", &text), std::move(options));
}

}  // namespace knr
#endif
