#include "server/rpc/server.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/hosting/registry.h"
#include "server/rpc/address.h"
#include "server/rpc/follower.h"
#include "server/rpc/gate.h"
#include "server/rpc/poller.h"
#include "server/rpc/security.h"
#include "server/rpc/services.h"

namespace beliefnet::server {
namespace {

constexpr std::chrono::milliseconds kReadinessPoll(5);
// For the last responses to leave, once no call is in progress.
constexpr std::chrono::milliseconds kFlushTime(250);
// Threads that wait for calls. With too few, gRPC starts and ends a thread for each call.
constexpr int kMaxIdleThreads = 16;

absl::Status CheckOptions(const ServerOptions& options) {
  RETURN_IF_ERROR(CheckSecurity(options.listen, options.security));
  const FollowOptions& follow = options.follow;
  if (follow.address.empty()) return absl::OkStatus();
  if (!options.hosting.data_dir.empty()) {
    return absl::InvalidArgumentError("a replica stores nothing: --follow excludes --data-dir");
  }
  if (!follow.token_file.empty() && follow.tls_ca.empty() && !IsLoopback(follow.address) &&
      !options.security.insecure) {
    return absl::FailedPreconditionError(
        "the token would cross the network in the clear: give --follow-tls-ca, or else --insecure");
  }
  return absl::OkStatus();
}

absl::Status Listen(const std::string& address,
                    const std::shared_ptr<grpc::ServerCredentials>& credentials, int& port,
                    grpc::ServerBuilder& builder) {
  ASSIGN_OR_RETURN(const std::string bound, AddressToBind(address));
  builder.AddListeningPort(bound, credentials, &port);
  // Otherwise a second server would silently take half of the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Pings find clients that have vanished, and clients may ping to find that we have.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 120'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 120'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  return absl::OkStatus();
}

absl::Status CannotListen(const std::string& address, bool tls) {
  return absl::UnavailableError(absl::StrCat("cannot listen on ", address,
                                             ": it is in use or is not a host:port of this machine",
                                             tls ? ", or the TLS files are not valid" : ""));
}

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(ServerOptions options)
      : options_(std::move(options)),
        observer_(options_.observer != nullptr ? *options_.observer : no_observer_) {}
  ~GrpcServer() override { Shutdown(); }

  absl::Status Start() {
    RETURN_IF_ERROR(CheckOptions(options_));
    ASSIGN_OR_RETURN(Tokens tokens, Tokens::Load(options_.security));
    ASSIGN_OR_RETURN(const auto credentials, LoadServerCredentials(options_.security));
    ASSIGN_OR_RETURN(registry_, Registry::Open(options_.hosting, observer_));
    gate_ = std::make_unique<Gate>(options_, std::move(tokens), observer_, registry_->pool());
    if (!options_.follow.address.empty()) {
      ASSIGN_OR_RETURN(follower_, Follower::Start(options_.follow, *registry_, observer_));
    }
    grpc::EnableDefaultHealthCheckService(true);
    RETURN_IF_ERROR(StartServices(credentials));
    if (!options_.health_listen.empty()) RETURN_IF_ERROR(StartHealthPort());
    observer_.OnEvent(Severity::kInfo, "listening",
                      {{"address", options_.listen},
                       {"port", static_cast<uint64_t>(port_)},
                       {"health_port", static_cast<uint64_t>(health_port_)},
                       {"threads", static_cast<uint64_t>(registry_->pool().threads())}});
    WatchReadiness();
    return absl::OkStatus();
  }

  std::shared_ptr<grpc::Channel> InProcessChannel() override {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    return servers_.front()->InProcessChannel(arguments);
  }

  int port() const override { return port_; }
  int health_port() const override { return health_port_; }
  bool ready() const override { return ready_; }
  int calls_in_progress() const override { return gate_->calls_in_progress(); }

  std::vector<ModelStats> Stats() const override {
    std::vector<ModelStats> stats;
    for (const auto& model : registry_->List()) stats.push_back(model->Stats());
    return stats;
  }

  void Shutdown() override {
    std::call_once(shutdown_, [this] {
      readiness_watch_.Stop();
      SetReady(false);
      follower_ = nullptr;
      if (gate_ != nullptr) gate_->Drain(SecondsFromNow(options_.drain_seconds));
      const auto deadline = std::chrono::system_clock::now() + kFlushTime;
      for (const auto& server : servers_) server->Shutdown(deadline);
      if (registry_ != nullptr) registry_->Close();
    });
  }

 private:
  absl::Status StartServices(const std::shared_ptr<grpc::ServerCredentials>& credentials) {
    grpc::ServerBuilder builder;
    if (!options_.listen.empty()) {
      RETURN_IF_ERROR(Listen(options_.listen, credentials, port_, builder));
      poller_.emplace(builder);
    }
    builder.SetMaxReceiveMessageSize(options_.max_message_bytes);
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMaxIdleThreads);
    for (const auto make : {NewModelService, NewQueryService, NewTrainingService}) {
      builder.RegisterService(services_.emplace_back(make(*gate_, *registry_)).get());
    }
    if (Launch(builder)) return absl::OkStatus();
    return CannotListen(options_.listen, !options_.security.tls_cert.empty());
  }

  absl::Status StartHealthPort() {
    grpc::ServerBuilder builder;
    RETURN_IF_ERROR(
        Listen(options_.health_listen, grpc::InsecureServerCredentials(), health_port_, builder));
    builder.RegisterCallbackGenericService(&unimplemented_);
    return Launch(builder) ? absl::OkStatus() : CannotListen(options_.health_listen, false);
  }

  bool Launch(grpc::ServerBuilder& builder) {
    std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
    if (server == nullptr) return false;
    server->GetHealthCheckService()->SetServingStatus("", false);
    server->GetHealthCheckService()->SetServingStatus("liveness", true);
    servers_.push_back(std::move(server));
    return true;
  }

  void WatchReadiness() {
    if (registry_->settled() && (follower_ == nullptr || follower_->caught_up())) {
      SetReady(true);
      observer_.OnEvent(Severity::kInfo, "ready", {{"models", uint64_t{registry_->List().size()}}});
    } else {
      readiness_watch_.PostAt(Clock::now() + kReadinessPoll, [this] { WatchReadiness(); });
    }
  }

  void SetReady(bool ready) {
    for (const auto& server : servers_) {
      server->GetHealthCheckService()->SetServingStatus("", ready);
    }
    ready_ = ready;
  }

  const ServerOptions options_;
  Observer no_observer_;
  Observer& observer_;
  std::unique_ptr<Registry> registry_;
  std::unique_ptr<Gate> gate_;
  std::unique_ptr<Follower> follower_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  grpc::CallbackGenericService unimplemented_;
  std::optional<Poller> poller_;
  // The service, and then the health port if there is one.
  std::vector<std::unique_ptr<grpc::Server>> servers_;
  int port_ = 0;
  int health_port_ = 0;
  std::atomic<bool> ready_ = false;
  Worker readiness_watch_{"readiness"};
  std::once_flag shutdown_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  auto server = std::make_unique<GrpcServer>(options);
  RETURN_IF_ERROR(server->Start());
  return server;
}

}  // namespace beliefnet::server
