#ifndef BELIEFNET_SERVER_RPC_HEALTH_CHECK_H_
#define BELIEFNET_SERVER_RPC_HEALTH_CHECK_H_

#include <string>

#include "absl/status/status.h"

namespace beliefnet::server {

// Calls grpc.health.v1.Health/Check without TLS. OK if the server says that it is ready.
absl::Status CheckHealth(const std::string& address, double timeout_seconds);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_HEALTH_CHECK_H_
