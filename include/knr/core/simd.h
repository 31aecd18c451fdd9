#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace knr {

// The instruction sets that the kernels were compiled for and this CPU runs, fastest first: some of
// "avx512", "avx2", "sse4", "neon" and "scalar".
std::vector<std::string> InstructionSets();

// The one in use. Results agree bit for bit only within one instruction set.
std::string InstructionSet();

// Chooses one for the whole process, or the fastest for "auto". Call it while nothing else runs.
// It is the library's only process-wide setting.
void PinInstructionSet(std::string_view name);

}  // namespace knr
