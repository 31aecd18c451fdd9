// Stands in for dynamics.cc and library.cc in a build without MuJoCo.
#ifndef KNR_MUJOCO
#include "knr/core/internal/require.h"
#include "knr/envs/mujoco.h"

namespace knr {

bool HasMujoco() { return false; }

// NOLINTBEGIN(performance-unnecessary-value-param)
MujocoPtr ParseMjcf(const std::string&, MujocoOptions) {
  Fail(
      "this knr was built without MuJoCo; install it (libmujoco-dev) and configure the build "
      "again");
}

MujocoPtr LoadMjcf(const std::filesystem::path&, MujocoOptions) { return ParseMjcf(""); }
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace knr
#endif
