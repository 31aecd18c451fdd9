#pragma once

#include "knr/experiment/registry.h"

namespace knr {

// The `knr` command, with the tasks, feature maps and planners of the registry. Returns the exit
// status. Unlike the rest of the library it prints, and it handles SIGINT and SIGTERM.
int Main(const Registry& registry, int argc, const char* const* argv);

}  // namespace knr
