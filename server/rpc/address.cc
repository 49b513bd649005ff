#include "server/rpc/address.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace beliefnet::server {
namespace {

constexpr std::string_view kUnix = "unix:";

// False for the socket that a killed server leaves behind.
bool HasListener(const std::string& path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (probe < 0) return false;
  const bool listening =
      connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN;
  close(probe);
  return listening;
}

}  // namespace

bool IsLoopback(std::string_view address) {
  if (address.starts_with(kUnix)) return true;
  // The HTTP server of the metrics reads a comma as the start of a further address.
  if (address.find(',') != address.npos) return false;
  const std::string host(address.substr(0, address.rfind(':')));
  if (in_addr ip{}; inet_pton(AF_INET, host.c_str(), &ip) == 1) {
    return ntohl(ip.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  return host == "localhost" || host == "[::1]";
}

absl::StatusOr<std::string> AddressToBind(const std::string& address) {
  if (address.starts_with(kUnix)) {
    if (!HasListener(address.substr(kUnix.size()))) return address;
    return absl::UnavailableError(absl::StrCat("cannot listen on ", address, ": it is in use"));
  }
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == address.npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) ||
      port > UINT16_MAX) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot listen on ", address, ": it does not end in a port from 0 to 65535"));
  }
  return address.substr(0, colon) == "localhost" ? absl::StrCat("127.0.0.1:", port) : address;
}

}  // namespace beliefnet::server
