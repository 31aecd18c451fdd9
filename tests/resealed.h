#pragma once

#include <string>

#include "knr/io/files.h"

namespace knr {

// The bytes of a saved file, with the last four replaced by the right checksum.
inline std::string Resealed(std::string bytes) {
  bytes.resize(std::max<size_t>(bytes.size(), 4) - 4);
  const std::uint32_t checksum = Crc32(bytes);
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(checksum >> shift);
  return bytes;
}

}  // namespace knr
