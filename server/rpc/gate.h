#ifndef BELIEFNET_SERVER_RPC_GATE_H_
#define BELIEFNET_SERVER_RPC_GATE_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/work_context.h"
#include "server/hosting/clock.h"
#include "server/hosting/observer.h"
#include "server/rpc/security.h"

namespace beliefnet::server {

grpc::Status ToGrpc(const absl::Status& status);

// What every call passes through: credentials, the limit on calls, draining and metrics.
// Thread-safe.
class Gate {
 public:
  // One call, from its arrival to its end.
  class Pass {
   public:
    // `on_drain` is called, at most once and never after destruction, when the server starts to
    // shut down. It must not block.
    Pass(Gate& gate, const grpc::ServerContextBase& context, std::string_view method, Role role,
         std::function<void()> on_drain = nullptr);
    ~Pass();
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;

    // The call may go on only if this is OK.
    const absl::Status& admission() const { return admission_; }
    // Counts the call's outcome and converts it.
    grpc::Status Conclude(const absl::Status& status) const;

   private:
    Gate& gate_;
    const std::string_view method_;
    const Clock::time_point start_ = Clock::now();
    absl::Status admission_;
    std::list<std::function<void()>>::iterator place_;
  };

  Gate(const ServerOptions& options, Tokens tokens, Observer& observer, ThreadPool& pool);

  // Runs a blocking handler, if the call is admitted. Its work is cancelled when the call is.
  grpc::Status Serve(const grpc::ServerContext* context, std::string_view method, Role role,
                     absl::FunctionRef<absl::Status(const WorkContext&)> handler);

  // Refuses new calls, and waits until those in progress have ended or `deadline` has come.
  void Drain(Clock::time_point deadline);

  int calls_in_progress() const;

 private:
  absl::Status Authorize(const grpc::ServerContextBase& context, Role role) const;

  const Tokens tokens_;
  const size_t max_calls_;
  const bool read_only_;
  Observer& observer_;
  ThreadPool& pool_;

  mutable std::mutex mutex_;
  std::condition_variable emptied_;
  // The `on_drain` of each call in progress.
  std::list<std::function<void()>> calls_;
  bool draining_ = false;
};

// Ends a call that the client may repeat elsewhere, or later.
absl::Status ShuttingDown();

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_GATE_H_
