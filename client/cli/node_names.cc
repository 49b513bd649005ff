#include "client/cli/node_names.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

Names NodeNames::All() && {
  std::ranges::move(causes, std::back_inserter(features));
  return std::move(features);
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

absl::StatusOr<NodeNames> NodeNamesOf(const Session& session) {
  NodeNames names;
  if (session.id().empty()) return names;
  const absl::StatusOr<v1::Graph> graph =
      session.client().ExportGraph(session.id(), 0, /*nodes_only=*/true);
  // An open vocabulary has no names until the model is built.
  if (absl::IsNotFound(graph.status()) || absl::IsFailedPrecondition(graph.status())) return names;
  RETURN_IF_ERROR(graph.status());
  for (const v1::Node& node : graph->nodes()) {
    (node.role() == v1::ROLE_OBSERVED ? names.features : names.causes).push_back(node.name());
  }
  return names;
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
