// beliefnet-server.

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/hosting/cpu_quota.h"
#include "server/main/flags.h"
#include "server/main/log.h"
#include "server/main/telemetry.h"
#include "server/rpc/address.h"
#include "server/rpc/health_check.h"
#include "server/rpc/server.h"
#include "server/storage/files.h"

namespace beliefnet::server {
namespace {

constexpr double kHealthTimeoutSeconds = 5;

int stop_pipe[2];

void OnStopSignal(int) {
  const int saved_errno = errno;
  [[maybe_unused]] const ssize_t written = write(stop_pipe[1], "", 1);
  errno = saved_errno;
}

// A handler, and not a blocked signal, because libraries start threads before main. It also makes
// the kernel deliver these signals to a process that is PID 1.
absl::Status HandleSignals() {
  if (pipe(stop_pipe) != 0) return SystemError("create", "a pipe");
  std::signal(SIGTERM, OnStopSignal);
  std::signal(SIGINT, OnStopSignal);
  // A closed log and a file size limit become errors of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return absl::OkStatus();
}

void AwaitStopSignal() {
  char byte = 0;
  while (read(stop_pipe[0], &byte, 1) < 0 && errno == EINTR) {
  }
}

// Each model holds two files open, and the usual soft limit is 1,024.
void RaiseFileLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// By default glibc keeps eight heaps for each core of the machine, whatever the quota. Threads come
// and go here, and each heap they pass through stays as large as it has ever been.
void LimitHeaps() {
#ifdef M_ARENA_MAX
  mallopt(M_ARENA_MAX, AvailableCpus() + 1);
#endif
}

absl::Status Serve(Flags& flags) {
  const std::string& metrics = flags.metrics_listen;
  if (!metrics.empty() && !IsLoopback(metrics) && !flags.public_metrics &&
      !flags.server.security.insecure) {
    return absl::FailedPreconditionError(
        absl::StrCat("metrics name the models and have no TLS or credentials, so serving them on ",
                     metrics, " needs --public-metrics"));
  }
  RETURN_IF_ERROR(HandleSignals());
  RaiseFileLimit();
  LimitHeaps();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  const std::unique_ptr<Telemetry> telemetry = Telemetry::Create();
  flags.server.observer = telemetry.get();
  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server, Server::Start(flags.server));
  std::unique_ptr<Telemetry::Endpoint> endpoint;
  if (!metrics.empty()) {
    ASSIGN_OR_RETURN(endpoint, telemetry->Expose(metrics, *server));
    LogEvent(Severity::kInfo, "metrics_listening",
             {{"address", metrics}, {"port", static_cast<uint64_t>(endpoint->port())}});
  }
  AwaitStopSignal();
  LogEvent(Severity::kInfo, "draining", {});
  server->Shutdown();
  LogEvent(Severity::kInfo, "stopped", {});
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Flags flags;
  if (const std::optional<int> exit_code = ParseFlags(argc, argv, flags)) return *exit_code;
  // Never undone: shutting the library down can wait ten seconds for one of its pollers.
  grpc_init();
  if (!flags.check_health.empty()) {
    const absl::Status health = CheckHealth(flags.check_health, kHealthTimeoutSeconds);
    if (!health.ok()) std::cerr << health.message() << '\n';
    return health.ok() ? 0 : 1;
  }
  const absl::Status status = Serve(flags);
  if (status.ok()) return 0;
  LogEvent(Severity::kError, "start_failed", {{"error", std::string(status.message())}});
  return 1;
}

}  // namespace
}  // namespace beliefnet::server

int main(int argc, char** argv) { return beliefnet::server::Main(argc, argv); }
