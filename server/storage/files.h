#ifndef BELIEFNET_SERVER_STORAGE_FILES_H_
#define BELIEFNET_SERVER_STORAGE_FILES_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace beliefnet::server {

// "cannot ACTION PATH: cause", from errno.
absl::Status SystemError(const char* action, const std::string& path);

// The whole of a file or pipe. A missing one is NOT_FOUND. Errors name the path and the cause.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// Durably replaces `path`, or the file that it links to, and keeps its permissions. Whatever fails
// and whoever else writes, `path` holds the old contents or some writer's whole new contents. The
// command line saves its model files with it.
absl::Status WriteFileAtomically(const std::string& path, std::string_view contents);

// Makes the creation, renaming and removal of the directory's entries survive power loss.
absl::Status SyncDirectory(const std::string& path);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_STORAGE_FILES_H_
