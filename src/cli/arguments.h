#pragma once

#include <optional>
#include <string>

#include "sweep/sweep.h"

namespace knr {

// A parsed command line.
struct Arguments {
  JobRequest job;      // for every command; `knr options` names the command that it describes
  SweepRequest sweep;  // for `knr sweep`
  std::string subcommand;
  std::string exported, name;  // for `knr export`
  bool json = false;
  bool quiet = false;
};

// Returns nothing after printing the help or the version. Throws Error on a wrong call.
std::optional<Arguments> ParseArguments(int argc, const char* const* argv);

}  // namespace knr
