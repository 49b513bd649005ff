#ifndef BELIEFNET_CLIENT_CLI_FILE_LOCK_H_
#define BELIEFNET_CLIENT_CLI_FILE_LOCK_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace beliefnet::cli {

// Makes commands that change one model file take turns, since each would otherwise overwrite the
// other's work. The model file is replaced at every save, so the lock is on a hidden file beside
// it.
class FileLock {
 public:
  // Waits for its turn. Fails if the folder cannot be written, before any work is done in vain.
  static absl::StatusOr<std::unique_ptr<FileLock>> Acquire(const std::string& model_path);

  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  FileLock(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_FILE_LOCK_H_
