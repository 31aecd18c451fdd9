#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace knr {

// Throws Error if the file cannot be read, or is larger than `max_bytes`.
std::string ReadFile(const std::filesystem::path& path, std::uintmax_t max_bytes);

// Whether a write waits for the disk. Either survives the death of the process, but only kDisk is
// sure to survive a power cut, and it takes about a millisecond.
enum class Durability { kDisk, kProcess };

// Replaces the file in one step: after a crash or a full disk it has its old contents or its new
// ones. Throws std::system_error, naming the file.
void WriteFile(const std::filesystem::path& path, std::string_view contents,
               Durability durability = Durability::kDisk);

// The same, for contents that lie in several places.
void WriteFile(const std::filesystem::path& path, const std::vector<std::string_view>& pieces,
               Durability durability);

// A file that grows by appending, and whose good part is known by a mark that is kept elsewhere.
class GrowingFile {
 public:
  // It counts as empty until Resume says otherwise. Nothing is written before Append.
  explicit GrowingFile(std::filesystem::path path) : path_(std::move(path)) {}

  // Throws Error unless the file begins with what it held when Mark returned `mark`.
  void Resume(const std::string& mark);
  // Writes after the good part, in place of whatever follows it. Throws std::system_error.
  void Append(std::string_view text, Durability durability = Durability::kProcess);
  // The length and the CRC-32 of the good part.
  std::string Mark() const;

 private:
  void Count(std::string_view text);

  std::filesystem::path path_;
  std::uintmax_t size_ = 0;
  std::uint32_t checksum_ = 0;
};

// An advisory lock on a file, which is made if need be. It ends with the object or the process.
class FileLock {
 public:
  enum class Mode { kExclusive, kShared, kWait };  // kWait is exclusive, and waits its turn

  FileLock(const std::filesystem::path& path, Mode mode);
  // False if someone else has it.
  bool held() const { return file_ != nullptr; }

 private:
  std::shared_ptr<std::FILE> file_;
};

// The CRC-32 of zlib and PNG. `before` is that of the bytes that came earlier.
std::uint32_t Crc32(std::string_view bytes, std::uint32_t before = 0);

}  // namespace knr
