#pragma once

#include <string_view>

// Each gives some bytes to a parser, and uses what comes back. Only knr::Error may come of that,
// and they catch it.

namespace knr {

void TryLog(std::string_view bytes);
// A command, and then a --set on each line.
void TryOptions(std::string_view bytes);
// The checksum is put right first. Returns whether the file loaded and could be used.
bool TrySavedFile(std::string_view bytes);

}  // namespace knr
