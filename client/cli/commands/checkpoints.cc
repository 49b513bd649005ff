#include "client/cli/commands/commands.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Checkpoints(CommandLine& line) {
  SessionFlags where(line);
  OutputFormat format = OutputFormat::kTable;
  DeclareJsonAndCsv(line, format);
  RETURN_IF_ERROR(line.Parse({"tickets --server 127.0.0.1:50051 --json"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenRemote(where));
  ASSIGN_OR_RETURN(const auto checkpoints, session.client().ListCheckpoints(session.id()));
  return PrintCheckpoints(checkpoints, format);
}

}  // namespace beliefnet::cli
