#include "client/cli/commands/commands.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Rollback(CommandLine& line) {
  SessionFlags where(line);
  uint64_t version = 0;
  OutputFormat format = OutputFormat::kTable;
  line.Option("--version N", version, "A version that \"beliefnet checkpoints\" lists");
  line.Require("--version");
  DeclareJson(line, format);
  RETURN_IF_ERROR(line.Parse({"tickets --server 127.0.0.1:50051 --version 120"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenRemote(where));
  ASSIGN_OR_RETURN(const v1::Model model, session.client().RollBackModel(session.id(), version));
  return PrintModel(model, format);
}

}  // namespace beliefnet::cli
