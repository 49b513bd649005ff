#include "client/cli/commands/commands.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Upload(CommandLine& line) {
  SessionFlags where(line);
  std::string path;
  bool replace = false;
  OutputFormat format = OutputFormat::kTable;
  line.Argument("FILE", path, "The model file to read");
  line.Flag("--replace", replace, "Replace a model of that name");
  DeclareJson(line, format);
  RETURN_IF_ERROR(line.Parse({"tickets tickets.bnet --server 127.0.0.1:50051"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenRemote(where));
  ASSIGN_OR_RETURN(const v1::Model model, session.Upload(path, replace));
  return PrintModel(model, format);
}

}  // namespace beliefnet::cli
