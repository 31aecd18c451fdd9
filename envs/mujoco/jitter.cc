#ifdef KNR_MUJOCO
#include "jitter.h"

#include <algorithm>
#include <utility>

namespace knr {
namespace {

// The first entry of each quaternion in the qpos that this thread is changing.
thread_local std::vector<const double*> quaternions;

}  // namespace

void mj::ChangeStart(const mjModel& model, const MujocoDynamics::Change& change, mjData& data) {
  struct Restore {
    ~Restore() { quaternions = std::move(outer); }
    std::vector<const double*> outer;
  } restore{std::exchange(quaternions, {})};
  for (int j = 0; j < model.njnt; ++j) {
    const double* first = data.qpos + model.jnt_qposadr[j];
    if (model.jnt_type[j] == mjJNT_BALL) quaternions.push_back(first);
    if (model.jnt_type[j] == mjJNT_FREE) quaternions.push_back(first + 3);
  }
  change(VectorRef(data.qpos, model.nq), VectorRef(data.qvel, model.nv));
  mj_normalizeQuat(&model, data.qpos);
}

MujocoDynamics::Change Jitter(double size, Random& random) {
  return [size, &random](VectorRef positions, VectorRef velocities) {
    const auto draw = [&] { return random.Uniform(-size, size); };
    for (size_t i = 0; i < positions.size();) {
      if (i + 4 <= positions.size() && std::ranges::contains(quaternions, &positions[i])) {
        const double rotation[] = {draw(), draw(), draw()};
        mju_quatIntegrate(&positions[i], rotation, 1);
        i += 4;
      } else {
        positions[i++] += draw();
      }
    }
    for (double& velocity : velocities) velocity += draw();
  };
}

}  // namespace knr
#endif
