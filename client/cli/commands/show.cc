#include "client/cli/commands/commands.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Show(CommandLine& line) {
  SessionFlags where(line);
  OutputFormat format = OutputFormat::kTable;
  DeclareJson(line, format);
  RETURN_IF_ERROR(line.Parse({"topics.bnet", "tickets --server 127.0.0.1:50051 --json"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  ASSIGN_OR_RETURN(const v1::Model model, session.GetModel());
  return PrintModel(model, format);
}

}  // namespace beliefnet::cli
