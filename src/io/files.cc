#include "knr/io/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <memory>
#include <random>
#include <system_error>

#include "core/require.h"
#include "core/reserve.h"
#include "knr/core/threads.h"

namespace knr {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void FailToWrite(const std::filesystem::path& path, int cause) {
  throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
}

// Writes and closes the file. A network file system may report a full disk only on closing.
bool WriteAndClose(File file, const std::vector<std::string_view>& pieces, Durability durability) {
  for (const std::string_view piece : pieces) {
    if (!piece.empty() && std::fwrite(piece.data(), 1, piece.size(), file.get()) != piece.size())
      return false;
  }
  return std::fflush(file.get()) == 0 &&
         (durability == Durability::kProcess || fsync(fileno(file.get())) == 0) &&
         std::fclose(file.release()) == 0;
}

// A new name is sure to survive a power cut only once its folder is on the disk too.
bool SyncFolderOf(const std::filesystem::path& path) {
  const File folder(std::fopen((path.parent_path() / ".").c_str(), "re"));
  // Some file systems cannot sync a folder, and a folder that we may not list cannot be opened.
  return folder ? fsync(fileno(folder.get())) == 0 || errno == EINVAL : errno == EACCES;
}

}  // namespace

std::string ReadFile(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  const auto require = [&](bool condition) {
    Require(condition, "cannot read {}: {}", path.string(), std::generic_category().message(errno));
  };
  const File file(std::fopen(path.c_str(), "rb"));
  require(file != nullptr);
  std::error_code no_size;  // a pipe has none
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  std::string contents;
  if (!no_size && size <= max_bytes) Reserve(contents, size);
  char block[1 << 16];
  while (const size_t count = std::fread(block, 1, sizeof block, file.get())) {
    contents.append(block, count);
    Require((no_size ? contents.size() : size) <= max_bytes,
            "{} is larger than the limit of {} bytes", path.string(), max_bytes);
  }
  require(std::ferror(file.get()) == 0);
  return contents;
}

void WriteFile(const std::filesystem::path& path, std::string_view contents,
               Durability durability) {
  WriteFile(path, std::vector{contents}, durability);
}

void WriteFile(const std::filesystem::path& path, const std::vector<std::string_view>& pieces,
               Durability durability) {
  // A random name, so that two writers of one file, even on two machines, do not mix their
  // contents.
  const std::string partial =
      std::format("{}.{}-{:x}.partial", path.string(), getpid(), std::random_device()());
  File file(std::fopen(partial.c_str(), "wb"));
  if (file && WriteAndClose(std::move(file), pieces, durability) &&
      std::rename(partial.c_str(), path.c_str()) == 0 &&
      (durability == Durability::kProcess || SyncFolderOf(path)))
    return;
  const int cause = errno;
  std::remove(partial.c_str());
  FailToWrite(path, cause);
}

void GrowingFile::Resume(const std::string& mark) {
  const std::string text = ReadFile(path_, std::numeric_limits<std::uintmax_t>::max());
  Count(std::string_view(text).substr(0, std::strtoull(mark.c_str(), nullptr, 10)));
  Require(Mark() == mark, "{} is cut short or damaged", path_.string());
}

void GrowingFile::Append(std::string_view text, Durability durability) {
  File file(std::fopen(path_.c_str(), "ab"));
  if (!file || ftruncate(fileno(file.get()), static_cast<off_t>(size_)) != 0 ||
      !WriteAndClose(std::move(file), {text}, durability)) {
    const int cause = errno;
    std::error_code ignored;  // half a row is better gone, but the mark makes it harmless
    std::filesystem::resize_file(path_, size_, ignored);
    FailToWrite(path_, cause);
  }
  Count(text);
}

std::string GrowingFile::Mark() const { return std::format("{} {:08x}", size_, checksum_); }

void GrowingFile::Count(std::string_view text) {
  size_ += text.size();
  checksum_ = Crc32(text, checksum_);
}

FileLock::FileLock(const std::filesystem::path& path, Mode mode) {
  File file(std::fopen(path.c_str(), "a+e"));  // NFS locks need reading and writing
  if (!file) FailToWrite(path, errno);
  const int operation =
      (mode == Mode::kShared ? LOCK_SH : LOCK_EX) | (mode == Mode::kWait ? 0 : LOCK_NB);
  if (flock(fileno(file.get()), operation) == 0) {
    file_ = std::move(file);
  } else if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP) {
    throw std::system_error(
        errno, std::generic_category(),
        std::format(
            "the file system of {} has no file locks, which keep two processes from writing "
            "one result. Lustre needs the mount option flock, and NFS its lock service. "
            "Until then, choose a folder elsewhere",
            path.parent_path().string()));
  } else if (errno != EWOULDBLOCK) {
    throw std::system_error(errno, std::generic_category(), "cannot lock " + path.string());
  }
}

std::uint32_t Crc32(std::string_view bytes, std::uint32_t before) {
  constexpr size_t kPiece = 1 << 20;
  const auto piece = [&](size_t i) { return bytes.substr(i * kPiece, kPiece); };
  std::vector<uLong> parts((bytes.size() + kPiece - 1) / kPiece);
  ParallelFor(static_cast<int>(parts.size()), [&](int i, int) {
    parts[i] = crc32_z(0, reinterpret_cast<const Bytef*>(piece(i).data()), piece(i).size());
  });
  for (size_t i = 0; i < parts.size(); ++i)
    before = crc32_combine(before, parts[i], std::ssize(piece(i)));
  return before;
}

}  // namespace knr
