#include "core/noisy_or/graph.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/data/node_error.h"

namespace beliefnet::noisy_or {
namespace {

bool IsProbability(std::optional<double> value) { return !value || (*value >= 0 && *value <= 1); }

std::string NoProbability(double value) {
  return absl::StrCat(" is ", value, "; a probability must be from 0 to 1");
}

}  // namespace

absl::Status CheckLeak(NodeId node, std::optional<double> probability) {
  if (IsProbability(probability)) return absl::OkStatus();
  return NodeError("the leak of " + Mention(node) + NoProbability(*probability), {node});
}

absl::Status CheckProbabilities(const Network& network) {
  for (FeatureId feature = 0; feature < network.features.size(); ++feature) {
    RETURN_IF_ERROR(CheckLeak(NodeId::Feature(feature), network.features[feature].value));
  }
  for (CauseId cause = 0; cause < network.causes.size(); ++cause) {
    RETURN_IF_ERROR(CheckLeak(NodeId::Cause(cause), network.causes[cause].value));
  }
  for (const Network::Edge& edge : network.edges) {
    if (IsProbability(edge.value)) continue;
    const NodeId parent = NodeId::Cause(edge.parent);
    return NodeError(absl::StrCat("the edge from ", Mention(parent), " to ", Mention(edge.child),
                                  NoProbability(*edge.value)),
                     {parent, edge.child});
  }
  return absl::OkStatus();
}

absl::StatusOr<Graph> Graph::FromNetwork(const Network& network) {
  RETURN_IF_ERROR(CheckProbabilities(network));
  const size_t causes = network.causes.size();
  const size_t nodes = causes + network.features.size();
  const auto index = [&](NodeId id) { return id.hidden() ? id.index : causes + id.index; };

  std::vector<Network::Edge> edges = network.edges;
  std::ranges::sort(edges, {}, [&](const Network::Edge& edge) {
    return std::pair(index(edge.child), edge.parent);
  });
  std::vector<size_t> starts(nodes + 1);
  std::vector<Link> parents;
  for (const Network::Edge& edge : edges) {
    ++starts[index(edge.child) + 1];
    parents.push_back({edge.parent, WeightOf(edge.value.value_or(kDefaultEdgeProbability))});
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<double> leaks(nodes);
  for (size_t i = 0; i < nodes; ++i) {
    const Network::Node& node = i < causes ? network.causes[i] : network.features[i - causes];
    const bool root = i < causes && starts[i] == starts[i + 1];
    leaks[i] = WeightOf(node.value.value_or(root ? kDefaultRootPrior : kDefaultLeak));
  }
  return Graph(causes, std::move(leaks), std::move(starts), std::move(parents));
}

Graph::Graph(size_t num_causes, std::vector<double> leaks, std::vector<size_t> parent_starts,
             std::vector<Link> parents)
    : num_causes_(num_causes),
      leaks_(std::move(leaks)),
      parent_starts_(std::move(parent_starts)),
      parents_(std::move(parents)) {
  IndexChildren();
  SortCauses();
}

void Graph::IndexChildren() {
  child_starts_.assign(num_causes_ + 1, 0);
  for (const Link& parent : parents_) ++child_starts_[parent.node + 1];
  std::partial_sum(child_starts_.begin(), child_starts_.end(), child_starts_.begin());

  children_.resize(parents_.size());
  std::vector<size_t> next = child_starts_;
  for (uint32_t node = 0; node < num_nodes(); ++node) {
    for (const Link& parent : parents(node)) {
      children_[next[parent.node]++] = {node, parent.weight};
    }
  }
}

// Kahn's algorithm from the data upward, which finds the layers on the way.
void Graph::SortCauses() {
  std::vector<uint32_t> waiting_children(num_causes_);
  for (CauseId cause = 0; cause < num_causes_; ++cause) {
    for (const Link& parent : parents(cause)) ++waiting_children[parent.node];
  }
  for (CauseId cause = 0; cause < num_causes_; ++cause) {
    if (waiting_children[cause] == 0) order_.push_back(cause);
  }
  layers_.assign(num_causes_, 1);
  for (size_t done = 0; done < order_.size(); ++done) {
    const CauseId cause = order_[done];
    for (const Link& parent : parents(cause)) {
      layers_[parent.node] = std::max(layers_[parent.node], layers_[cause] + 1);
      if (--waiting_children[parent.node] == 0) order_.push_back(parent.node);
    }
  }
  std::ranges::reverse(order_);
}

}  // namespace beliefnet::noisy_or
