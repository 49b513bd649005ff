#include "client/connection.h"

#include <arpa/inet.h>
#include <grpc/grpc.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include <algorithm>
#include <fstream>
#include <mutex>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace beliefnet::client {
namespace {

constexpr char kModelPrefix[] = "models/";

bool IsLoopback(const std::string& address) {
  if (absl::StartsWith(address, "unix:") || absl::StartsWith(address, "[::1]")) return true;
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr ip{};
  return host == "localhost" ||
         (inet_pton(AF_INET, host.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> 24 == 127);
}

// gRPC would take such a port modulo 65,536, and so reach another server.
bool PortIsTooLarge(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint64_t port = 0;
  return colon != std::string::npos && !absl::StartsWith(address, "unix:") &&
         absl::SimpleAtoi(address.substr(colon + 1), &port) && port > UINT16_MAX;
}

// An empty path leaves `content` alone.
absl::Status ReadSecret(const std::string& path, std::string& content) {
  if (path.empty()) return absl::OkStatus();
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) {
    return absl::InvalidArgumentError(absl::StrCat(path, " is empty or cannot be read"));
  }
  content = text.str();
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Credentials(const ClientOptions& options,
                                                                      bool loopback) {
  if (options.cert_file.empty() != options.key_file.empty()) {
    return absl::InvalidArgumentError("a client certificate and its key must be given together");
  }
  const bool wants_tls = options.tls || !options.ca_file.empty() || !options.cert_file.empty();
  if (wants_tls && options.insecure) {
    return absl::InvalidArgumentError("an insecure connection cannot have TLS options");
  }
  if (options.insecure || (loopback && !wants_tls)) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls;
  absl::Status status = ReadSecret(options.ca_file, tls.pem_root_certs);
  status.Update(ReadSecret(options.cert_file, tls.pem_cert_chain));
  status.Update(ReadSecret(options.key_file, tls.pem_private_key));
  if (!status.ok()) return status;
  return grpc::SslCredentials(tls);
}

grpc::ChannelArguments ChannelArguments(bool loopback) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // A server that vanishes without closing the connection is noticed within a minute.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // gRPC's own backoff grows to two minutes, far longer than a server takes to restart.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2'000);
  // Loopback traffic is unencrypted, so it must not leave through $http_proxy.
  if (loopback) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return arguments;
}

}  // namespace

std::string ModelId(const std::string& model) {
  return std::string(absl::StripPrefix(model, kModelPrefix));
}

std::string ModelName(const std::string& model) { return kModelPrefix + ModelId(model); }

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

void Renumber(uint64_t row, v1::RowStatus& status) {
  absl::string_view rest = status.message();
  if (!absl::ConsumePrefix(&rest, "row ")) return;
  const size_t digits = rest.find_first_not_of("0123456789");
  if (digits == 0 || digits == rest.npos || rest[digits] != ':') return;
  status.set_message(absl::StrCat("row ", row, rest.substr(digits)));
}

Connection::Connection(const std::shared_ptr<grpc::Channel>& channel, std::string token,
                       std::chrono::milliseconds timeout)
    : models_(v1::ModelService::NewStub(channel)),
      training_(v1::TrainingService::NewStub(channel)),
      queries_(v1::QueryService::NewStub(channel)),
      token_(std::move(token)),
      timeout_(timeout) {
  // gRPC shuts down with its last user, and after large writes that waits up to ten seconds for a
  // polling thread. A user that never leaves spares every program that pause.
  static std::once_flag once;
  std::call_once(once, grpc_init);
}

std::shared_ptr<const Connection> Connection::WithTimeout(std::chrono::milliseconds timeout) const {
  auto copy = std::make_shared<Connection>(*this);
  copy->timeout_ = timeout;
  return copy;
}

std::unique_ptr<grpc::ClientContext> Connection::StreamContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  if (!token_.empty()) context->AddMetadata("authorization", "Bearer " + token_);
  return context;
}

std::unique_ptr<grpc::ClientContext> Connection::CallContext() const {
  std::unique_ptr<grpc::ClientContext> context = StreamContext();
  if (timeout_.count() > 0) context->set_deadline(std::chrono::system_clock::now() + timeout_);
  return context;
}

absl::StatusOr<Client> Client::Connect(const std::string& address, const ClientOptions& options) {
  if (PortIsTooLarge(address)) {
    return absl::InvalidArgumentError(absl::StrCat(address, ": a port is at most 65535"));
  }
  const bool loopback = IsLoopback(address);
  const auto credentials = Credentials(options, loopback);
  if (!credentials.ok()) return credentials.status();
  ClientOptions resolved = options;
  if (absl::Status status = ReadSecret(options.token_file, resolved.token); !status.ok()) {
    return status;
  }
  absl::StripAsciiWhitespace(&resolved.token);
  // gRPC aborts the process on a header value that is not printable.
  if (!std::all_of(resolved.token.begin(), resolved.token.end(), absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("a token is one word of printable ASCII characters");
  }
  return Client(grpc::CreateCustomChannel(address, *credentials, ChannelArguments(loopback)),
                resolved);
}

Client::Client(std::shared_ptr<grpc::Channel> channel, const ClientOptions& options)
    : Client(std::make_shared<const Connection>(channel, options.token, options.timeout)) {}

Client::Client(std::shared_ptr<const Connection> connection) : connection_(std::move(connection)) {}

Client Client::WithTimeout(std::chrono::milliseconds timeout) const {
  return Client(connection_->WithTimeout(timeout));
}

}  // namespace beliefnet::client
