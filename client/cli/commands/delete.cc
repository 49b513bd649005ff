#include "client/cli/commands/commands.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Delete(CommandLine& line) {
  SessionFlags where(line);
  RETURN_IF_ERROR(line.Parse({"tickets --server 127.0.0.1:50051"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenRemote(where));
  return session.client().DeleteModel(session.id());
}

}  // namespace beliefnet::cli
