#include "server/model/graph_resolver.h"

#include <cmath>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/base/status_macros.h"
#include "core/cycle.h"
#include "server/model/errors.h"
#include "server/model/graph_names.h"

namespace beliefnet::server {
namespace {

using EdgeSet = absl::flat_hash_set<std::tuple<CauseId, Role, uint32_t>>;

EdgeSet::key_type Key(const Network::Edge& edge) {
  return {edge.parent, edge.child.role, edge.child.index};
}

std::string Describe(const v1::Node& node) { return "node " + Quote(node.name()); }
std::string Describe(const v1::Edge& edge) {
  return absl::StrCat("edge ", Quote(edge.parent()), " -> ", Quote(edge.child()));
}

class Resolver {
 public:
  Resolver(Vocabulary& features, Vocabulary& causes) : features_(features), causes_(causes) {}

  // A feature comes before a cause of the same name unless `role` says otherwise.
  std::optional<NodeId> Find(const std::string& name, v1::Role role = v1::ROLE_UNSPECIFIED) const {
    const std::optional<CauseId> cause = FindCause(name, features_, causes_);
    const std::optional<FeatureId> feature = features_.Find(name);
    if (feature && (!cause || role != v1::ROLE_HIDDEN)) return NodeId::Feature(*feature);
    return cause ? std::optional(NodeId::Cause(*cause)) : std::nullopt;
  }

  absl::Status Unknown(const std::string& name, absl::string_view where) const {
    return Invalid("node ", Quote(name), " is not among ", where,
                   DidYouMean(name, {&features_, &causes_}));
  }

  absl::StatusOr<NodeId> Add(const std::string& name, bool hidden) {
    RETURN_IF_ERROR(CheckName(name, "a node's name"));
    if (hidden) return NodeId::Cause(causes_.Add(name));
    if (features_fixed_) return Unknown(name, "the model's features");
    return NodeId::Feature(features_.Add(name));
  }

  // Finds a listed node, or adds it. `hidden` is the role of a new one that states none.
  absl::StatusOr<NetworkEdit::NodeChange> ReadNode(const v1::Node& node, bool hidden) {
    if (!v1::Role_IsValid(node.role())) return Invalid(Describe(node), " has an unknown role");
    const bool stated = node.role() != v1::ROLE_UNSPECIFIED;
    if (stated) hidden = node.role() == v1::ROLE_HIDDEN;
    std::optional<NodeId> id = Find(node.name(), node.role());
    if (!id) {
      ASSIGN_OR_RETURN(id, Add(node.name(), hidden));
    }
    if (!listed_.emplace(id->role, id->index).second) {
      return Invalid(Describe(node), " is listed twice");
    }
    if (stated && id->hidden() != hidden) {
      return Invalid(
          Describe(node), " is ",
          hidden ? "a feature, so it cannot be hidden" : "a cause, so it cannot be observed");
    }
    ASSIGN_OR_RETURN(const std::optional<double> value, ReadValue(node));
    return NetworkEdit::NodeChange{*id, {value, node.locked()}};
  }

  absl::StatusOr<Network::Edge> ReadEdge(const v1::Edge& edge) const {
    const std::optional<NodeId> parent = Find(edge.parent(), v1::ROLE_HIDDEN);
    const std::optional<NodeId> child = Find(edge.child());
    if (!parent || !child) return Unknown(parent ? edge.child() : edge.parent(), "the nodes");
    if (!parent->hidden()) {
      return Invalid(Describe(edge), " leaves an observed node: only hidden nodes have children");
    }
    ASSIGN_OR_RETURN(const std::optional<double> value, ReadValue(edge));
    return Network::Edge{parent->index, *child, value, edge.locked()};
  }

  absl::StatusOr<std::vector<Network::Edge>> ReadEdges(const v1::Graph& graph) const {
    std::vector<Network::Edge> edges;
    edges.reserve(graph.edges_size());
    EdgeSet seen(graph.edges_size());
    for (const v1::Edge& edge : graph.edges()) {
      ASSIGN_OR_RETURN(edges.emplace_back(), ReadEdge(edge));
      if (!seen.insert(Key(edges.back())).second) {
        return Invalid(Describe(edge), " is listed twice");
      }
    }
    return edges;
  }

  absl::Status CheckAcyclic(std::span<const Network::Edge> edges) const {
    constexpr size_t kMaxShown = 20;
    const std::vector<CauseId> cycle = FindCycle(causes_.size(), edges);
    if (cycle.empty()) return absl::OkStatus();
    std::string path;
    for (size_t i = 0; i < std::min(cycle.size(), kMaxShown); ++i) {
      absl::StrAppend(&path, Quote(causes_.Name(cycle[i])), " -> ");
    }
    return Invalid("the graph has a cycle: ", path, cycle.size() > kMaxShown ? "... -> " : "",
                   Quote(causes_.Name(cycle.front())));
  }

  void FixFeatures() { features_fixed_ = true; }

 private:
  template <typename NodeOrEdge>
  static absl::StatusOr<std::optional<double>> ReadValue(const NodeOrEdge& item) {
    if (!item.has_value()) return std::optional<double>();
    if (std::isfinite(item.value())) return std::optional(item.value());
    return Invalid(Describe(item), " has the value ", item.value(), ", which is not finite");
  }

  bool features_fixed_ = false;
  Vocabulary& features_;
  Vocabulary& causes_;
  absl::flat_hash_set<std::pair<Role, uint32_t>> listed_;
};

// Gives the nodes and edges of `edit` that say nothing of a lock the one that they have.
void KeepLocks(const v1::Graph& set, const Network& current, NetworkEdit& edit) {
  for (int i = 0; i < set.nodes_size(); ++i) {
    auto& [node, to] = edit.set_nodes[i];
    const std::vector<Network::Node>& nodes = node.hidden() ? current.causes : current.features;
    if (!set.nodes(i).has_locked() && node.index < nodes.size()) {
      to.locked = nodes[node.index].locked;
    }
  }
  EdgeSet locked;
  for (const Network::Edge& edge : current.edges) {
    if (edge.locked) locked.insert(Key(edge));
  }
  for (int i = 0; i < set.edges_size(); ++i) {
    Network::Edge& edge = edit.set_edges[i];
    if (!set.edges(i).has_locked()) edge.locked = locked.contains(Key(edge));
  }
}

}  // namespace

absl::StatusOr<Network> ResolveGraph(const v1::ModelSpec& spec, Vocabulary& features,
                                     Vocabulary& causes) {
  const v1::Graph& graph = spec.graph();
  Resolver resolver(features, causes);
  if (features.size() > 0) resolver.FixFeatures();
  absl::flat_hash_set<absl::string_view> parents;
  for (const v1::Edge& edge : graph.edges()) parents.insert(edge.parent());

  std::vector<NetworkEdit::NodeChange> nodes;
  for (const v1::Node& node : graph.nodes()) {
    ASSIGN_OR_RETURN(nodes.emplace_back(), resolver.ReadNode(node, parents.contains(node.name())));
  }
  // Edges bring in nodes only of a role that is not listed. Elsewhere a new name is a misspelling.
  const bool causes_listed = causes.size() > 0;
  const bool features_listed = nodes.size() > causes.size();
  for (const v1::Edge& edge : graph.edges()) {
    for (const std::string* name : {&edge.parent(), &edge.child()}) {
      const bool hidden = parents.contains(*name);
      if ((hidden ? causes_listed : features_listed) || resolver.Find(*name)) continue;
      RETURN_IF_ERROR(resolver.Add(*name, hidden).status());
    }
  }

  Network network;
  ASSIGN_OR_RETURN(network.edges, resolver.ReadEdges(graph));
  RETURN_IF_ERROR(resolver.CheckAcyclic(network.edges));
  if (features.size() == 0) return Invalid("the graph has no observed node");
  network.features.resize(features.size());
  network.causes.resize(causes.size());
  for (const auto& [node, to] : nodes) {
    (node.hidden() ? network.causes : network.features)[node.index] = to;
  }
  return network;
}

absl::StatusOr<NetworkEdit> ResolveEdit(const v1::EditGraphRequest& request, const Network& current,
                                        Vocabulary& features, Vocabulary& causes) {
  Resolver resolver(features, causes);
  if (features.numbered()) resolver.FixFeatures();
  NetworkEdit edit;
  for (const v1::Node& node : request.set().nodes()) {
    if (node.role() == v1::ROLE_UNSPECIFIED && !resolver.Find(node.name())) {
      return resolver.Unknown(node.name(), "the nodes, and a new node needs a role");
    }
    ASSIGN_OR_RETURN(edit.set_nodes.emplace_back(), resolver.ReadNode(node, /*hidden=*/false));
    const NodeId id = edit.set_nodes.back().node;
    if (id.hidden()) edit.kept_causes.push_back(id.index);
  }
  edit.added_causes = causes.size() - current.causes.size();
  ASSIGN_OR_RETURN(edit.set_edges, resolver.ReadEdges(request.set()));
  KeepLocks(request.set(), current, edit);

  EdgeSet remaining(current.edges.size());
  for (const Network::Edge& edge : current.edges) remaining.insert(Key(edge));
  for (const v1::Edge& edge : request.remove_edges()) {
    ASSIGN_OR_RETURN(edit.removed_edges.emplace_back(), resolver.ReadEdge(edge));
    if (remaining.erase(Key(edit.removed_edges.back())) == 0) {
      return absl::NotFoundError("the model has no " + Describe(edge));
    }
  }
  std::vector<Network::Edge> result = edit.set_edges;
  for (const Network::Edge& edge : current.edges) {
    if (edge.child.hidden() && remaining.contains(Key(edge))) result.push_back(edge);
  }
  RETURN_IF_ERROR(resolver.CheckAcyclic(result));
  return edit;
}

}  // namespace beliefnet::server
