#include "client/cli/session.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cli/output.h"
#include "core/base/status_macros.h"
#include "server/rpc/server.h"

namespace beliefnet::cli {
namespace {

// A valid id that resembles the file's name, since the server's messages quote it.
std::string EmbeddedId(const std::string& path) {
  std::string id = std::filesystem::path(path).filename().string().substr(0, 100);
  for (char& c : id) {
    if (!absl::ascii_isalnum(c) && c != '-' && c != '.') c = '_';
  }
  return id.empty() || id.front() == '.' ? "model" + id : id;
}

// An empty file, such as mktemp makes, holds no model yet.
bool HoldsModel(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error) && std::filesystem::file_size(path, error) != 0;
}

absl::Status CheckFileExists(const SessionFlags& flags) {
  if (!flags.server.empty() || HoldsModel(flags.model)) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("there is no model file ", flags.model,
                                          "; for a model on a server, give --server ADDRESS"));
}

}  // namespace

SessionFlags::SessionFlags(CommandLine& line, Model argument) {
  client.timeout = {};
  if (const char* token = std::getenv("BELIEFNET_TOKEN")) client.token = token;
  if (argument != Model::kNone) {
    line.Argument("MODEL", model, "A model file or, with --server, a model's name");
  }
  line.Heading("Server");
  line.Option("--server ADDRESS", server, "Use this server; TLS unless it is on loopback");
  line.Flag("--tls", client.tls, "Use TLS on loopback too");
  line.Option("--tls-ca FILE", client.ca_file, "Trust these authorities, not the system's");
  line.Option("--tls-cert FILE", client.cert_file, "Our certificate, for mutual TLS");
  line.Option("--tls-key FILE", client.key_file, "Its key");
  line.Option("--token-file FILE", client.token_file, "A bearer token; else $BELIEFNET_TOKEN");
  line.Flag("--insecure", client.insecure, "Use no TLS, whatever the address");
  line.OptionHandler(
      "--timeout SECONDS",
      [this](const std::string& text) {
        double seconds = 0;
        RETURN_IF_ERROR(ParseValue(text, seconds));
        client.timeout = std::chrono::milliseconds(std::llround(std::min(seconds, 1e9) * 1000));
        return absl::OkStatus();
      },
      "The deadline of each call, and how long training tries to reconnect");
  line.Heading("Options");
  line.Option("--threads N", threads, "Threads for a model file; all cores by default");
  line.Option("--memory MIB", memory_mib, "The most that a model file may take in memory");
  line.Action("--quiet", HideProgress, "Show no progress");
}

Session::Session(std::shared_ptr<server::Server> server, client::Client client, std::string id,
                 std::string name)
    : server_(std::move(server)),
      client_(std::move(client)),
      id_(std::move(id)),
      name_(std::move(name)) {}

absl::StatusOr<Session> Session::OpenRemote(const SessionFlags& flags) {
  if (flags.server.empty()) {
    return absl::InvalidArgumentError("this subcommand works on a server: give --server ADDRESS");
  }
  ASSIGN_OR_RETURN(client::Client client, client::Client::Connect(flags.server, flags.client));
  return Session(nullptr, std::move(client), flags.model, flags.model);
}

absl::StatusOr<Session> Session::Connect(const SessionFlags& flags) {
  if (!flags.server.empty()) return OpenRemote(flags);
  const client::ClientOptions& remote = flags.client;
  if (remote.tls || remote.insecure || !remote.ca_file.empty() || !remote.cert_file.empty() ||
      !remote.key_file.empty() || !remote.token_file.empty()) {
    return absl::InvalidArgumentError("TLS and token options need --server ADDRESS");
  }
  server::ServerOptions options;
  options.hosting.threads = static_cast<int>(std::min(flags.threads, 1024U));
  if (flags.memory_mib > 0) options.hosting.limits.model_bytes = uint64_t{flags.memory_mib} << 20;
  ASSIGN_OR_RETURN(const std::shared_ptr<server::Server> server, server::Server::Start(options));
  return Session(server,
                 client::Client(server->InProcessChannel(), {.timeout = flags.client.timeout}),
                 EmbeddedId(flags.model), flags.model);
}

absl::StatusOr<Session> Session::OpenToRead(const SessionFlags& flags) {
  RETURN_IF_ERROR(CheckFileExists(flags));
  ASSIGN_OR_RETURN(Session session, Connect(flags));
  if (session.embedded()) RETURN_IF_ERROR(session.Upload(flags.model, false).status());
  return session;
}

absl::StatusOr<Session> Session::OpenToChange(const SessionFlags& flags) {
  RETURN_IF_ERROR(CheckFileExists(flags));
  return OpenOrCreate(flags);
}

absl::StatusOr<Session> Session::OpenOrCreate(const SessionFlags& flags) {
  ASSIGN_OR_RETURN(Session session, Connect(flags));
  if (!session.embedded()) return session;
  if (flags.model.empty() || flags.model == "-") {
    return absl::InvalidArgumentError("MODEL must name a file");
  }
  ASSIGN_OR_RETURN(session.lock_, FileLock::Acquire(flags.model));
  if (HoldsModel(flags.model)) RETURN_IF_ERROR(session.Upload(flags.model, false).status());
  return session;
}

absl::StatusOr<v1::Model> Session::GetModel() const { return client_.GetModel(id_); }

absl::Status Session::Save() const {
  return embedded() ? Download(name_, std::nullopt) : absl::OkStatus();
}

absl::Status Session::Download(const std::string& path, std::optional<uint64_t> version) const {
  std::ostringstream file;
  RETURN_IF_ERROR(client_.ExportModel(id_, file, version).status());
  return WriteOutput(path, file.view());
}

absl::StatusOr<v1::Model> Session::Upload(const std::string& path, bool replace) const {
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::NotFoundError(absl::StrCat(path, ": ", std::strerror(errno)));
  absl::StatusOr<v1::Model> model = client_.ImportModel(id_, file, replace);
  if (model.ok()) return model;
  return absl::Status(model.status().code(), absl::StrCat(path, ": ", model.status().message()));
}

}  // namespace beliefnet::cli
