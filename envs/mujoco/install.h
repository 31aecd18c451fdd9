#pragma once

namespace knr::mj {

// Ends the messages of a build whose MuJoCo is missing or too old.
inline constexpr char kHowToInstall[] =
    "install micromamba or conda and build again with knr's scripts, which then fetch "
    "conda-forge's MuJoCo; or configure CMake with MUJOCO_INCLUDE_DIR and MUJOCO_LIBRARY set to a "
    "recent MuJoCo of your own";

}  // namespace knr::mj
