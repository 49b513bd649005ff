#include "server/rpc/security.h"

#include <grpcpp/security/server_credentials.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status_macros.h"
#include "server/rpc/address.h"
#include "server/storage/files.h"

namespace beliefnet::server {
namespace {

constexpr std::string_view kScheme = "bearer ";

// The time taken does not tell how much of a guess was right.
bool Contains(const std::vector<std::string>& tokens, std::string_view offered) {
  bool found = false;
  for (const std::string& token : tokens) {
    found |= token.size() == offered.size() &&
             CRYPTO_memcmp(token.data(), offered.data(), token.size()) == 0;
  }
  return found;
}

}  // namespace

absl::Status CheckSecurity(const std::string& address, const SecurityOptions& options) {
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key must be given together");
  }
  const bool tls = !options.tls_cert.empty();
  if (!tls && !options.tls_client_ca.empty()) {
    return absl::InvalidArgumentError("--tls-client-ca needs --tls-cert and --tls-key");
  }
  const bool credentials = !options.tls_client_ca.empty() || !options.read_tokens.empty() ||
                           !options.write_tokens.empty();
  if (address.empty() || IsLoopback(address) || options.insecure || (tls && credentials)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      address,
      " is not a loopback address, so it needs TLS (--tls-cert and --tls-key) and credentials "
      "(--tls-client-ca, --read-tokens or --write-tokens), or else --insecure"));
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> LoadServerCredentials(
    const SecurityOptions& options) {
  if (options.tls_cert.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls(
      options.tls_client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                    : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  auto& identity = tls.pem_key_cert_pairs.emplace_back();
  ASSIGN_OR_RETURN(identity.private_key, ReadOptionalFile(options.tls_key));
  ASSIGN_OR_RETURN(identity.cert_chain, ReadOptionalFile(options.tls_cert));
  ASSIGN_OR_RETURN(tls.pem_root_certs, ReadOptionalFile(options.tls_client_ca));
  return grpc::SslServerCredentials(tls);
}

absl::StatusOr<std::string> ReadOptionalFile(const std::string& path) {
  if (path.empty()) return std::string();
  ASSIGN_OR_RETURN(std::string contents, ReadFile(path));
  // gRPC takes an empty certificate for none, which would weaken what was asked for.
  if (contents.empty()) return absl::InvalidArgumentError(absl::StrCat(path, " is empty"));
  return contents;
}

absl::StatusOr<std::vector<std::string>> ReadTokenFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string contents, ReadFile(path));
  std::vector<std::string> tokens;
  int number = 0;
  for (auto line : absl::StrSplit(absl::StripPrefix(contents, "\xef\xbb\xbf"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    if (!std::all_of(line.begin(), line.end(), absl::ascii_isgraph)) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, ":", number, ": a token is printable ASCII without spaces"));
    }
    tokens.emplace_back(line);
  }
  if (tokens.empty()) return absl::InvalidArgumentError(absl::StrCat(path, " holds no token"));
  return tokens;
}

absl::StatusOr<Tokens> Tokens::Load(const SecurityOptions& options) {
  Tokens tokens;
  if (!options.read_tokens.empty()) {
    ASSIGN_OR_RETURN(tokens.readers_, ReadTokenFile(options.read_tokens));
  }
  if (!options.write_tokens.empty()) {
    ASSIGN_OR_RETURN(tokens.writers_, ReadTokenFile(options.write_tokens));
  }
  return tokens;
}

absl::Status Tokens::Authorize(std::optional<std::string_view> header, Role needed) const {
  if (readers_.empty() && writers_.empty()) return absl::OkStatus();
  if (!header || !absl::StartsWithIgnoreCase({header->data(), header->size()}, kScheme.data())) {
    return absl::UnauthenticatedError("this server needs a bearer token");
  }
  const std::string_view offered = header->substr(kScheme.size());
  if (Contains(writers_, offered)) return absl::OkStatus();
  if (!Contains(readers_, offered)) return absl::UnauthenticatedError("the token is not valid");
  if (needed == Role::kRead) return absl::OkStatus();
  return absl::PermissionDeniedError("this call needs the write role, and the token may only read");
}

}  // namespace beliefnet::server
