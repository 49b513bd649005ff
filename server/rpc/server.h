#ifndef BELIEFNET_SERVER_RPC_SERVER_H_
#define BELIEFNET_SERVER_RPC_SERVER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/hosting/observer.h"
#include "server/hosting/options.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace beliefnet::server {

// Every field but `insecure` is the path of a file.
struct SecurityOptions {
  // PEM. Together they turn on TLS.
  std::string tls_cert;
  std::string tls_key;
  // PEM. Clients must present a certificate that one of these authorities signed.
  std::string tls_client_ca;
  // Bearer tokens, one a line. With either file, every call needs a token. Writers may also read.
  std::string read_tokens;
  std::string write_tokens;
  // Allows an address other than loopback without TLS and credentials.
  bool insecure = false;
};

// Makes the server a read-only replica of another.
struct FollowOptions {
  // The other server. Empty for a server that trains.
  std::string address;
  // The pause between looks for new versions.
  double interval_seconds = 1;
  // Paths: the authority that signed the other server, our certificate and key, and a token.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::string token_file;
};

// The defaults make an embedded server: no port, no files, no log and no metrics.
struct ServerOptions {
  // "host:port", where port 0 picks a free one, or "unix:PATH". Empty for in-process calls only.
  std::string listen;
  // A second address that serves gRPC health alone, without TLS, for probes. Empty for none.
  std::string health_listen;
  // Hears of events and calls, if it is set. It outlives the server.
  Observer* observer = nullptr;
  HostingOptions hosting;
  SecurityOptions security;
  FollowOptions follow;
  int max_message_bytes = 256 << 20;
  // Calls in progress at once, over all connections.
  int max_streams = 1024;
  // How long Shutdown lets calls finish before it cancels them.
  double drain_seconds = 5;
};

// The whole service. Thread-safe.
class Server {
 public:
  // Returns once the server listens. Until stored models are recovered, health is NOT_SERVING and
  // calls to those models wait. Without a data directory it is ready at once.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  // Shuts down, if that has not been done.
  virtual ~Server() = default;

  // A channel that bypasses the network and takes responses of any size.
  virtual std::shared_ptr<grpc::Channel> InProcessChannel() = 0;

  // The TCP ports of `listen` and `health_listen`.
  virtual int port() const = 0;
  virtual int health_port() const = 0;

  // What health reports: models are recovered, or copied by a replica, and it is not draining.
  virtual bool ready() const = 0;
  virtual int calls_in_progress() const = 0;
  virtual std::vector<ModelStats> Stats() const = 0;

  // Refuses new calls, acknowledges the batches it has taken, checkpoints every stored model that
  // has changed, and stops.
  virtual void Shutdown() = 0;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_SERVER_H_
