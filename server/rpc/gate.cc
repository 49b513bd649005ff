#include "server/rpc/gate.h"

#include <atomic>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace beliefnet::server {
namespace {

// Clients refuse more than 8 KiB of metadata, and escaping can triple a message.
constexpr size_t kMaxStatusBytes = 2000;

// Asking gRPC about a blocking call polls the network, so a short query never asks.
class CancellationPoll {
 public:
  explicit CancellationPoll(const grpc::ServerContext& context) : context_(context) {}

  bool Cancelled() {
    if (cancelled_) return true;
    Clock::time_point due = due_;
    const Clock::time_point now = Clock::now();
    if (now >= due && due_.compare_exchange_strong(due, now + kInterval) &&
        context_.IsCancelled()) {
      cancelled_ = true;
    }
    return cancelled_;
  }

 private:
  static constexpr std::chrono::milliseconds kInterval{2};

  const grpc::ServerContext& context_;
  std::atomic<Clock::time_point> due_ = Clock::now() + kInterval;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  std::string message(status.message());
  if (message.size() > kMaxStatusBytes) {
    size_t end = kMaxStatusBytes;
    while (end > 0 && (message[end] & 0xc0) == 0x80) --end;  // Not inside a UTF-8 character.
    message.replace(end, std::string::npos, "...");
  }
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

Gate::Pass::Pass(Gate& gate, const grpc::ServerContextBase& context, std::string_view method,
                 Role role, std::function<void()> on_drain)
    : gate_(gate), method_(method), admission_(gate.Authorize(context, role)) {
  if (!admission_.ok()) return;
  const std::lock_guard lock(gate_.mutex_);
  if (gate_.draining_) {
    admission_ = ShuttingDown();
  } else if (gate_.calls_.size() >= gate_.max_calls_) {
    admission_ = absl::UnavailableError(
        absl::StrCat("the server is at its limit of ", gate_.max_calls_, " calls in progress"));
  } else {
    place_ = gate_.calls_.insert(gate_.calls_.end(), std::move(on_drain));
  }
}

Gate::Pass::~Pass() {
  if (!admission_.ok()) return;
  const std::lock_guard lock(gate_.mutex_);
  gate_.calls_.erase(place_);
  if (gate_.calls_.empty()) gate_.emptied_.notify_all();
}

grpc::Status Gate::Pass::Conclude(const absl::Status& status) const {
  gate_.observer_.OnCall(method_, status.code(), SecondsSince(start_));
  return ToGrpc(status);
}

Gate::Gate(const ServerOptions& options, Tokens tokens, Observer& observer, ThreadPool& pool)
    : tokens_(std::move(tokens)),
      max_calls_(options.max_streams),
      read_only_(!options.follow.address.empty()),
      observer_(observer),
      pool_(pool) {}

grpc::Status Gate::Serve(const grpc::ServerContext* context, std::string_view method, Role role,
                         absl::FunctionRef<absl::Status(const WorkContext&)> handler) {
  const Pass pass(*this, *context, method, role);
  if (!pass.admission().ok()) return pass.Conclude(pass.admission());
  CancellationPoll poll(*context);
  return pass.Conclude(
      handler({.pool = &pool_, .is_cancelled = [&poll] { return poll.Cancelled(); }}));
}

void Gate::Drain(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  draining_ = true;
  for (const std::function<void()>& on_drain : calls_) {
    if (on_drain) on_drain();
  }
  emptied_.wait_until(lock, deadline, [this] { return calls_.empty(); });
}

int Gate::calls_in_progress() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(calls_.size());
}

absl::Status Gate::Authorize(const grpc::ServerContextBase& context, Role role) const {
  const auto& metadata = context.client_metadata();
  std::optional<std::string_view> header;
  if (const auto found = metadata.find("authorization"); found != metadata.end()) {
    header.emplace(found->second.data(), found->second.size());
  }
  RETURN_IF_ERROR(tokens_.Authorize(header, role));
  if (read_only_ && role == Role::kWrite) {
    return absl::FailedPreconditionError("this server is a read-only replica");
  }
  return absl::OkStatus();
}

}  // namespace beliefnet::server
