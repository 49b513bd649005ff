#ifndef BELIEFNET_SERVER_RPC_SECURITY_H_
#define BELIEFNET_SERVER_RPC_SECURITY_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/rpc/server.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace beliefnet::server {

enum class Role { kRead, kWrite };

// Refuses options that contradict each other, or that expose `address` without protection.
absl::Status CheckSecurity(const std::string& address, const SecurityOptions& options);

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> LoadServerCredentials(
    const SecurityOptions& options);

// The contents of a file, or nothing when `path` is empty.
absl::StatusOr<std::string> ReadOptionalFile(const std::string& path);

// One token a line. Blank lines and those that start with # are skipped, and one must be left.
absl::StatusOr<std::vector<std::string>> ReadTokenFile(const std::string& path);

// The bearer tokens that a server accepts. With none, everyone has every role. Thread-safe.
class Tokens {
 public:
  static absl::StatusOr<Tokens> Load(const SecurityOptions& options);

  // `header` is the value of a call's "authorization" metadata.
  absl::Status Authorize(std::optional<std::string_view> header, Role needed) const;

 private:
  std::vector<std::string> readers_;
  std::vector<std::string> writers_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_SECURITY_H_
