#pragma once

#include <filesystem>

#include "knr/envs/task.h"

namespace knr {

// A user's MuJoCo task, from the TOML file that docs/robots.md describes.
Task ReadTaskFile(const std::filesystem::path& path);

}  // namespace knr
