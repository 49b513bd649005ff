#include "client/cli/commands/commands.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Download(CommandLine& line) {
  SessionFlags where(line);
  std::string path;
  std::optional<uint64_t> version;
  line.Option("--to FILE", path, "The model file to write");
  line.Require("--to");
  line.Option("--version N", version, "A checkpoint's version, instead of the latest state");
  RETURN_IF_ERROR(line.Parse({"tickets --server 127.0.0.1:50051 --to tickets.bnet"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenRemote(where));
  return session.Download(path, version);
}

}  // namespace beliefnet::cli
