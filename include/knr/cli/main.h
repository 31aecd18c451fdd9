#pragma once

#include "knr/experiment/registry.h"

namespace knr {

// The `knr` command, with the tasks, feature maps and planners of the registry. Returns the exit
// status. Unlike the rest of the library it prints, and it handles SIGINT and SIGTERM.
// `program` is that of SweepRequest, for where an interpreter runs the command.
int Main(const Registry& registry, int argc, const char* const* argv,
         std::vector<std::string> program = {});

}  // namespace knr
