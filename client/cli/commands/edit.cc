#include "client/cli/commands/commands.h"
#include "client/cli/model_flags.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Edit(CommandLine& line) {
  SessionFlags where(line);
  std::string nodes_path;
  std::string edges_path;
  std::string removals_path;
  OutputFormat format = OutputFormat::kTable;
  line.Option("--nodes FILE", nodes_path, "Nodes to add or change: name,role[,leak|bias][,locked]");
  line.Option("--edges FILE", edges_path,
              "Edges to add or change: parent,child[,probability|weight][,locked]");
  line.Option("--remove-edges FILE", removals_path, "Edges to remove: parent,child");
  DeclareJson(line, format);
  RETURN_IF_ERROR(line.Parse({"faults.bnet --edges new-edges.csv --remove-edges wrong-edges.csv"}));
  if (nodes_path.empty() && edges_path.empty() && removals_path.empty()) {
    return absl::InvalidArgumentError("give --nodes, --edges or --remove-edges");
  }
  ASSIGN_OR_RETURN(const Session session, Session::OpenToChange(where));
  ASSIGN_OR_RETURN(v1::Model model, session.GetModel());
  ASSIGN_OR_RETURN(const v1::Graph set, ReadGraph(nodes_path, edges_path, *model.mutable_spec()));
  ASSIGN_OR_RETURN(const v1::Graph removals, ReadGraph("", removals_path, *model.mutable_spec()));
  ASSIGN_OR_RETURN(model,
                   session.client().EditGraph(session.id(), set,
                                              {removals.edges().begin(), removals.edges().end()}));
  RETURN_IF_ERROR(session.Save());
  return PrintModel(model, format);
}

}  // namespace beliefnet::cli
