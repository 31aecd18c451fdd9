#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace knr {

// The contents of a file, unpacked if it is in the gzip format. Of a packed file that was cut
// short, it gives what is there. Throws past `max_bytes`.
std::string ReadPlainOrGzip(const std::filesystem::path& path, std::uintmax_t max_bytes);

}  // namespace knr
