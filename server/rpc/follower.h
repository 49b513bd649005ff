#ifndef BELIEFNET_SERVER_RPC_FOLLOWER_H_
#define BELIEFNET_SERVER_RPC_FOLLOWER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/hosting/observer.h"
#include "server/rpc/server.h"

namespace beliefnet::server {

class Registry;

// Keeps a registry equal to what another server serves, under the same versions. It uses the public
// API with the read role. While that server is away or a model of it has failed, the copies stay.
class Follower {
 public:
  // The arguments outlive it.
  static absl::StatusOr<std::unique_ptr<Follower>> Start(const FollowOptions& options,
                                                         Registry& registry, Observer& observer);
  virtual ~Follower() = default;

  // Whether it has been through all models once. Thread-safe.
  virtual bool caught_up() const = 0;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_FOLLOWER_H_
