#include "client/cli/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "client/cli/output.h"

namespace beliefnet::cli {

absl::StatusOr<std::unique_ptr<FileLock>> FileLock::Acquire(const std::string& model_path) {
  std::error_code error;
  const std::filesystem::path model = std::filesystem::weakly_canonical(model_path, error);
  if (error) return absl::InvalidArgumentError(absl::StrCat(model_path, ": ", error.message()));
  const std::string path =
      model.parent_path() / absl::StrCat(".", model.filename().string(), ".lock");
  while (true) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0) {
      return absl::DataLossError(
          absl::StrCat("cannot write ", model_path, ": ", std::strerror(errno)));
    }
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      Say(absl::StrCat("Waiting for another command that is changing ", model_path, "."));
      flock(descriptor, LOCK_EX);
    }
    // The last holder removes the file, and a lock on a removed file excludes nobody.
    struct stat status = {};
    if (fstat(descriptor, &status) != 0 || status.st_nlink > 0) {
      return std::unique_ptr<FileLock>(new FileLock(path, descriptor));
    }
    close(descriptor);
  }
}

FileLock::~FileLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace beliefnet::cli
