#include "client/cli/node_names.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "client/formats/spellings.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

Names NodeNames::All() const {
  Names all = features;
  all.insert(all.end(), causes.begin(), causes.end());
  return all;
}

NodeNames NodeNamesOf(const v1::Graph& graph) {
  NodeNames names;
  absl::flat_hash_set<absl::string_view> taken;
  for (const v1::Edge& edge : graph.edges()) {
    if (taken.insert(edge.parent()).second) names.causes.push_back(edge.parent());
  }
  for (const v1::Node& node : graph.nodes()) {
    const bool is_new = taken.insert(node.name()).second;
    if (is_new && node.role() != v1::ROLE_HIDDEN) names.features.push_back(node.name());
  }
  // Any other child is then a misspelling, which the server names.
  if (!names.features.empty()) return names;
  for (const v1::Edge& edge : graph.edges()) {
    if (taken.insert(edge.child()).second) names.features.push_back(edge.child());
  }
  return names;
}

absl::Status ModelNodes::Fetch() {
  if (!names_.features.empty() || session_.id().empty()) return absl::OkStatus();
  absl::StatusOr<v1::Model> model = session_.GetModel();
  if (absl::IsNotFound(model.status())) return absl::OkStatus();
  ASSIGN_OR_RETURN(model_, std::move(model));
  const client::Client& client = session_.client();
  const absl::StatusOr<v1::Graph> graph =
      for_training_ ? client.ExportTrainingNodes(session_.id())
                    : client.ExportGraph(session_.id(), 0, /*nodes_only=*/true);
  if (absl::IsFailedPrecondition(graph.status())) return absl::OkStatus();
  RETURN_IF_ERROR(graph.status());
  for (const v1::Node& node : graph->nodes()) {
    (node.role() == v1::ROLE_OBSERVED ? names_.features : names_.causes).push_back(node.name());
  }
  return absl::OkStatus();
}

absl::Status ModelNodes::Respell(Names& typed) {
  if (typed.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(Fetch());
  const Names all = names_.All();
  if (Missing(typed, all).empty()) return absl::OkStatus();
  // Apart, or a topic named after a word would make letter case matter for all names.
  formats::Spellings features;
  formats::Spellings causes;
  for (const std::string& name : names_.features) features.Add(name);
  for (const std::string& name : names_.causes) causes.Add(name);
  for (std::string& name : typed) {
    if (std::ranges::count(all, name) > 0) continue;
    const std::string* spelling = features.FindInAnyCase(name);
    if (spelling == nullptr) spelling = causes.FindInAnyCase(name);
    if (spelling != nullptr) name = *spelling;
  }
  return absl::OkStatus();
}

Names Missing(const Names& wanted, const Names& names) {
  if (wanted.empty()) return {};
  const absl::flat_hash_set<absl::string_view> known(names.begin(), names.end());
  Names missing;
  std::copy_if(wanted.begin(), wanted.end(), std::back_inserter(missing),
               [&](const std::string& name) { return !known.contains(name); });
  return missing;
}

}  // namespace beliefnet::cli
