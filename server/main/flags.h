#ifndef BELIEFNET_SERVER_MAIN_FLAGS_H_
#define BELIEFNET_SERVER_MAIN_FLAGS_H_

#include <optional>
#include <string>

#include "server/rpc/server.h"

namespace beliefnet::server {

struct Flags {
  ServerOptions server = {.listen = "127.0.0.1:50051"};
  std::string metrics_listen;
  bool public_metrics = false;
  // An address to probe, instead of serving.
  std::string check_health;
};

// Returns the exit code if the program has nothing more to do: after help, or a mistake.
std::optional<int> ParseFlags(int argc, char** argv, Flags& flags);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MAIN_FLAGS_H_
