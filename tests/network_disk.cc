// Makes a local disk act as the variable DISK says:
//   no-locks  as Lustre without the mount option flock
//   full      as NFS over its quota, which tells only when a file is closed
//   traced    as usual, but each rename and each sync of a folder is printed
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

bool DiskIs(std::string_view kind) {
  const char* chosen = std::getenv("DISK");
  return chosen != nullptr && chosen == kind;
}

template <typename Function>
Function* Real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int FailWith(int cause) {
  errno = cause;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int flock(int file, int operation) noexcept {
  return DiskIs("no-locks") ? FailWith(ENOSYS) : Real<int(int, int)>("flock")(file, operation);
}

int fclose(std::FILE* file) {
  const bool written = (fcntl(fileno(file), F_GETFL) & O_ACCMODE) == O_WRONLY;
  const int result = Real<int(std::FILE*)>("fclose")(file);
  return written && DiskIs("full") ? FailWith(EDQUOT) : result;
}

int rename(const char* from, const char* to) noexcept {
  if (DiskIs("traced")) std::fprintf(stderr, "rename %s\n", to);
  return Real<int(const char*, const char*)>("rename")(from, to);
}

int fsync(int file) {
  struct stat status{};
  if (DiskIs("traced") && fstat(file, &status) == 0 && S_ISDIR(status.st_mode)) {
    std::fputs("sync folder\n", stderr);
  }
  return Real<int(int)>("fsync")(file);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
