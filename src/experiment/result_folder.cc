#include "result_folder.h"

#include <algorithm>
#include <ctime>

#include "core/require.h"
#include "knr/core/random.h"

namespace knr {
namespace fs = std::filesystem;
namespace {

bool IsPartial(const fs::path& file) { return file.extension() == ".partial"; }

void RequireUsable(const fs::path& folder, bool may_resume) {
  const bool empty = std::all_of(fs::directory_iterator(folder), {}, [](const fs::path& file) {
    return file.filename() == kLockFile ||
           (IsPartial(file) && file.filename().string().starts_with(kConfigFile));
  });
  if (empty) return;
  const bool is_result = fs::exists(folder / kConfigFile);
  Require(is_result && may_resume, "the folder {} is not empty{}", folder.string(),
          is_result ? "; choose another --out" : ", and holds no results to resume");
}

}  // namespace

fs::path NewFolder(std::string_view label) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  char stamp[32];
  std::strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  fs::create_directories("runs");
  const std::string name = std::format("runs/{}-{}", SafeName(label), stamp);
  for (int count = 1;; ++count) {
    fs::path folder = count == 1 ? name : std::format("{}-{}", name, count);
    if (fs::create_directory(folder)) return folder;
  }
}

FileLock ClaimFolder(const fs::path& folder, bool may_resume, FileLock::Mode mode) {
  Require(!fs::exists(folder) || fs::is_directory(folder), "{} is not a folder", folder.string());
  fs::create_directories(folder);
  // Checked before locking too, so that a folder that is refused is not touched.
  if (!fs::exists(folder / kLockFile)) RequireUsable(folder, may_resume);
  FileLock lock(folder / kLockFile, mode);
  Require(lock.held(), "another process is writing to {}", folder.string());
  RequireUsable(folder, may_resume);
  return lock;
}

void RemovePartialFiles(const fs::path& folder) {
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (IsPartial(file)) fs::remove(file);
  }
}

std::string SafeName(std::string_view text) {
  constexpr size_t kMostLetters = 120;
  std::string name(text.substr(0, kMostLetters));
  for (size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    const bool plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
                       (i > 0 && (c == '-' || c == '.' || c == '_' || c == '=' || c == ','));
    if (!plain) name[i] = '_';
  }
  if (name == text && !name.empty()) return name;
  return std::format("{}-{:012x}", name, DeriveSeed(0, text) >> 16);
}

}  // namespace knr
