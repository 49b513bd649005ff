#ifndef BELIEFNET_CLIENT_CLI_SESSION_H_
#define BELIEFNET_CLIENT_CLI_SESSION_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "beliefnet/client.h"
#include "client/cli/command_line.h"
#include "client/cli/file_lock.h"

namespace beliefnet::server {
class Server;
}  // namespace beliefnet::server

namespace beliefnet::cli {

// Which model a subcommand works on, and where it is.
struct SessionFlags {
  enum class Model { kRequired, kNone };
  // Declares MODEL, so it comes before the other arguments are declared.
  explicit SessionFlags(CommandLine& line, Model argument = Model::kRequired);

  std::string model;
  std::string server;
  client::ClientOptions client;
  uint32_t threads = 0;
  uint32_t memory_mib = 0;
};

// A client and the name of one model. With --server they are that server's. Otherwise the server
// runs in this process, and the model is imported from its file and written back by Save.
class Session {
 public:
  // A model file that is not there is NOT_FOUND, except to OpenOrCreate. The two that lead to Save
  // hold the file's lock for the life of the session.
  static absl::StatusOr<Session> OpenToRead(const SessionFlags& flags);
  static absl::StatusOr<Session> OpenToChange(const SessionFlags& flags);
  static absl::StatusOr<Session> OpenOrCreate(const SessionFlags& flags);
  // For calls that need no model.
  static absl::StatusOr<Session> Connect(const SessionFlags& flags);
  // For what only a server has, such as checkpoints: fails without --server.
  static absl::StatusOr<Session> OpenRemote(const SessionFlags& flags);

  const client::Client& client() const { return client_; }
  // The model as calls name it, and as the user does.
  const std::string& id() const { return id_; }
  const std::string& name() const { return name_; }
  bool embedded() const { return server_ != nullptr; }

  absl::StatusOr<v1::Model> GetModel() const;

  // Replaces the model's file atomically. A server needs no saving.
  absl::Status Save() const;
  // Writes the model file of a checkpoint, or of the model as it stands, atomically.
  absl::Status Download(const std::string& path, std::optional<uint64_t> version) const;
  absl::StatusOr<v1::Model> Upload(const std::string& path, bool replace) const;

 private:
  Session(std::shared_ptr<server::Server> server, client::Client client, std::string id,
          std::string name);

  std::unique_ptr<FileLock> lock_;
  std::shared_ptr<server::Server> server_;
  client::Client client_;
  std::string id_;
  std::string name_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_SESSION_H_
