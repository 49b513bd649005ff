#include <algorithm>
#include <filesystem>
#include <sstream>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/cli/commands/commands.h"
#include "client/cli/json.h"
#include "client/cli/model_flags.h"
#include "client/cli/model_summary.h"
#include "client/cli/proto_fields.h"
#include "client/cli/session.h"
#include "client/formats/graph_tables.h"
#include "core/base/status_macros.h"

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

bool HasLocks(const v1::Graph& graph) {
  const auto locked = [](const auto& item) { return item.locked(); };
  return std::any_of(graph.nodes().begin(), graph.nodes().end(), locked) ||
         std::any_of(graph.edges().begin(), graph.edges().end(), locked);
}

// Takes the graph part by part, since as one message it would take five times the memory.
struct Tables {
  Tables(formats::Family family, bool with_locks) : with_locks(with_locks) {
    formats::WriteGraphHeaders(family, with_locks, nodes, edges);
  }

  absl::Status Read(const Session& session) {
    return session.client().ExportGraphStream(session.id(), [&](const v1::Graph& part) {
      lacks_locks = lacks_locks || (!with_locks && HasLocks(part));
      formats::WriteGraphPart(part, with_locks, nodes, edges);
      return absl::OkStatus();
    });
  }

  bool with_locks;
  bool lacks_locks = false;
  std::ostringstream nodes;
  std::ostringstream edges;
};

absl::StatusOr<std::string> Graphviz(const Session& session, const v1::Model& model) {
  // More than this cannot be laid out so that anyone can read it.
  constexpr uint64_t kMostDrawnEdges = 300;
  constexpr uint32_t kLabelFeatures = 6;
  std::string body;
  if (model.edge_count() <= kMostDrawnEdges) {
    ASSIGN_OR_RETURN(const v1::Graph graph, session.client().ExportGraph(session.id()));
    body = WholeGraph(graph);
  } else {
    ASSIGN_OR_RETURN(const auto described,
                     session.client().DescribeCauses(session.id(), kLabelFeatures));
    body = CauseGraph(described.causes());
  }
  return "digraph beliefnet {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n" + body + "}\n";
}

// The tables have no place for the likelihood, and alone they stand for binary features.
void SayHowToReadBack(const v1::ModelSpec& spec) {
  if (!IsOfCounts(spec)) return;
  const v1::SbnOptions& sbn = spec.sbn();
  Say(absl::StrCat("To read the tables back, give train --likelihood ", EnumWord(sbn.likelihood()),
                   sbn.has_dispersion() ? " --set sbn.dispersion=" + Json(sbn.dispersion()) : ""));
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
  Tables tables(FamilyOf(model.spec()), /*with_locks=*/false);
  RETURN_IF_ERROR(tables.Read(session));
  if (tables.lacks_locks) {
    tables = Tables(FamilyOf(model.spec()), /*with_locks=*/true);
    RETURN_IF_ERROR(tables.Read(session));
  }
  ASSIGN_OR_RETURN(const std::string dot, Graphviz(session, model));

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    return absl::DataLossError(absl::StrCat("cannot write ", folder, ": ", error.message()));
  }
  RETURN_IF_ERROR(WriteOutput(folder + "/nodes.csv", tables.nodes.view()));
  RETURN_IF_ERROR(WriteOutput(folder + "/edges.csv", tables.edges.view()));
  RETURN_IF_ERROR(WriteOutput(folder + "/graph.dot", dot));
  SayHowToReadBack(model.spec());
  return absl::OkStatus();
}

}  // namespace beliefnet::cli
