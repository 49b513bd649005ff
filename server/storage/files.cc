#include "server/storage/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace beliefnet::server {
namespace {

bool WriteAll(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) contents.remove_prefix(written);
  }
  return true;
}

}  // namespace

absl::Status SystemError(const char* action, const std::string& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path));
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return SystemError("read", path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  std::string contents;
  if (struct stat info{}; fstat(descriptor, &info) == 0) contents.reserve(info.st_size);
  std::array<char, 1 << 16> buffer;
  for (;;) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return contents;
    if (count < 0 && errno != EINTR) return SystemError("read", path);
    if (count > 0) contents.append(buffer.data(), count);
  }
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view contents) {
  std::error_code error;
  const std::filesystem::path target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot write ", path));
  struct stat old {};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot write ", path, ": it is not a regular file"));
  }

  const std::string temporary =
      target.parent_path() / absl::StrCat(".beliefnet-", absl::Hex(std::random_device()()), ".tmp");
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError("write", path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  absl::Cleanup remover = [&temporary] { unlink(temporary.c_str()); };
  if ((exists && fchmod(descriptor, old.st_mode & 0777) != 0) || !WriteAll(descriptor, contents) ||
      fsync(descriptor) != 0 || rename(temporary.c_str(), target.c_str()) != 0) {
    return SystemError("write", path);
  }
  std::move(remover).Cancel();
  return SyncDirectory(target.parent_path());
}

absl::Status SyncDirectory(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return SystemError("open", path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  return fsync(descriptor) == 0 ? absl::OkStatus() : SystemError("sync", path);
}

}  // namespace beliefnet::server
