#ifndef BELIEFNET_SERVER_RPC_ADDRESS_H_
#define BELIEFNET_SERVER_RPC_ADDRESS_H_

// Addresses of the form "host:port" or "unix:PATH".

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace beliefnet::server {

// Whether only this machine can reach the address. No name but localhost is trusted.
bool IsLoopback(std::string_view address);

// What to give gRPC so that it listens on `address` alone or fails. Left to itself, it takes a Unix
// socket from the server that has it, wraps a port past 65535 round, and settles for whichever
// address of localhost is free.
absl::StatusOr<std::string> AddressToBind(const std::string& address);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_ADDRESS_H_
