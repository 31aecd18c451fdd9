#include "gzip.h"

#include <zlib.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "core/require.h"
#include "core/reserve.h"

namespace knr {

std::string ReadPlainOrGzip(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  Require(file != nullptr, "cannot read {}: {}", path.string(),
          std::generic_category().message(errno));
  std::error_code no_size;  // a pipe has none
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  std::string contents;
  if (!no_size && size <= max_bytes) Reserve(contents, size);
  char block[1 << 16];
  while (const int count = gzread(file.get(), block, sizeof block)) {
    int code = 0;
    if (count < 0) Fail("cannot read {}", gzerror(file.get(), &code));  // which names the file
    contents.append(block, count);
    Require(contents.size() <= max_bytes && (no_size || size <= max_bytes),
            "{} is larger than the limit of {} bytes", path.string(), max_bytes);
  }
  return contents;
}

}  // namespace knr
