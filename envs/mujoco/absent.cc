// Stands in for the files that need MuJoCo, in a build without MuJoCo.
#ifndef KNR_MUJOCO
#include "core/require.h"
#include "install.h"
#include "knr/envs/mujoco.h"

namespace knr {

bool HasMujoco() { return false; }

// NOLINTBEGIN(performance-unnecessary-value-param)
MujocoPtr ParseMjcf(const std::string&, MujocoOptions) {
  Fail("this knr was built without MuJoCo. With KNR_MUJOCO left on, {}", mj::kHowToInstall);
}

MujocoPtr LoadMjcf(const std::filesystem::path&, MujocoOptions) { return ParseMjcf(""); }
// NOLINTEND(performance-unnecessary-value-param)

MujocoDynamics::Change Jitter(double, Random&) {
  return [](VectorRef, VectorRef) {};
}

}  // namespace knr
#endif
