#include <algorithm>
#include <filesystem>
#include <sstream>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/cli/commands/commands.h"
#include "client/cli/model_flags.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "client/formats/graph_tables.h"
#include "core/base/status_macros.h"
#include "server/storage/files.h"

namespace beliefnet::cli {
namespace {

// Graphviz reads backslash escapes and HTML entities in a label.
std::string LabelText(const std::string& text) {
  return absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

// Every node and edge, with their values.
std::string WholeGraph(const v1::Graph& graph) {
  std::string dot;
  std::unordered_map<std::string, size_t> ids;
  for (const v1::Node& node : graph.nodes()) {
    const size_t id = ids.emplace(node.name(), ids.size()).first->second;
    absl::StrAppendFormat(&dot, "  n%d [label=\"%s\"%s];\n", id, LabelText(node.name()),
                          node.role() == v1::ROLE_OBSERVED ? ", shape=plaintext" : "");
  }
  for (const v1::Edge& edge : graph.edges()) {
    absl::StrAppendFormat(&dot, "  n%d -> n%d [label=\"%.2f\"];\n", ids[edge.parent()],
                          ids[edge.child()], edge.value());
  }
  return dot;
}

// The live causes, labelled with their top features, and the strongest edges among them.
std::string CauseGraph(const Causes& causes) {
  std::string dot;
  std::unordered_map<uint32_t, bool> live;
  for (const v1::Cause& cause : causes) live[cause.id()] = !cause.dead();
  for (const v1::Cause& cause : causes) {
    if (cause.dead()) continue;
    absl::StrAppendFormat(&dot, "  n%d [label=\"%s\\n%s\"];\n", cause.id(), LabelText(Title(cause)),
                          LabelText(NameList(cause.top_features())));
    for (const v1::Cause::Child& child : cause.children()) {
      if (!live[child.id()]) continue;
      absl::StrAppendFormat(&dot, "  n%d -> n%d [label=\"%.2f\"];\n", cause.id(), child.id(),
                            child.value());
    }
  }
  return dot;
}

absl::StatusOr<std::string> Graphviz(const Session& session, const v1::Graph& graph) {
  // More than this cannot be laid out so that anyone can read it.
  constexpr int kMostDrawnEdges = 300;
  std::string body;
  if (graph.edges_size() <= kMostDrawnEdges) {
    body = WholeGraph(graph);
  } else {
    ASSIGN_OR_RETURN(const auto described, session.client().DescribeCauses(session.id(), 6));
    body = CauseGraph(described.causes());
  }
  return "digraph beliefnet {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n" + body + "}\n";
}

bool HasLocks(const v1::Graph& graph) {
  const auto locked = [](const auto& item) { return item.locked(); };
  return std::any_of(graph.nodes().begin(), graph.nodes().end(), locked) ||
         std::any_of(graph.edges().begin(), graph.edges().end(), locked);
}

}  // namespace

absl::Status Export(CommandLine& line) {
  SessionFlags where(line);
  std::string folder;
  line.Option("--to DIR", folder, "The folder for nodes.csv, edges.csv and graph.dot");
  line.Require("--to");
  RETURN_IF_ERROR(line.Parse({"topics.bnet --to graph/ && dot -Tsvg -O graph/graph.dot"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  ASSIGN_OR_RETURN(const v1::Model model, session.GetModel());
  ASSIGN_OR_RETURN(const v1::Graph graph, session.client().ExportGraph(session.id()));
  ASSIGN_OR_RETURN(const std::string dot, Graphviz(session, graph));

  std::ostringstream nodes;
  std::ostringstream edges;
  const bool locked = HasLocks(graph);
  formats::WriteGraphHeaders(FamilyOf(model.spec()), locked, nodes, edges);
  formats::WriteGraphPart(graph, locked, nodes, edges);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::InvalidArgumentError(absl::StrCat(folder, ": ", error.message()));
  RETURN_IF_ERROR(server::WriteFileAtomically(folder + "/nodes.csv", nodes.view()));
  RETURN_IF_ERROR(server::WriteFileAtomically(folder + "/edges.csv", edges.view()));
  return server::WriteFileAtomically(folder + "/graph.dot", dot);
}

}  // namespace beliefnet::cli
