#ifndef BELIEFNET_CORE_NOISY_OR_GRAPH_H_
#define BELIEFNET_CORE_NOISY_OR_GRAPH_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/node.h"
#include "core/network.h"

namespace beliefnet::noisy_or {

// Users speak in probabilities and the mathematics in weights, which add over parents:
// P(node is off given its parents) = exp(-leak - sum of the weights of the parents that are on).
// Probability 1 is an infinite weight.
inline double WeightOf(double probability) { return -std::log1p(-probability); }
inline double ProbabilityOf(double weight) { return -std::expm1(-weight); }

// The probabilities of a hand-made graph's values that are unset.
inline constexpr double kDefaultEdgeProbability = 0.5;
inline constexpr double kDefaultRootPrior = 0.05;
inline constexpr double kDefaultLeak = 0.01;

// Fails with INVALID_ARGUMENT, naming the value, unless every value that is set is from 0 to 1.
absl::Status CheckProbabilities(const Network& network);
absl::Status CheckLeak(NodeId node, std::optional<double> probability);

// An immutable noisy-OR network with its exact weights, which may be 0 or infinite. Thread-safe.
//
// Nodes have one index: cause c is node c, and feature f is node num_causes() + f.
class Graph {
 public:
  // The node at the other end of an edge, and the edge's weight.
  struct Link {
    uint32_t node = 0;
    double weight = 0;
  };

  // `network` is acyclic, has no repeated edge, and its ids are in range.
  static absl::StatusOr<Graph> FromNetwork(const Network& network);

  // Node i has the leak weight leaks[i] and the parents from parent_starts[i] up to
  // parent_starts[i + 1], ascending.
  Graph(size_t num_causes, std::vector<double> leaks, std::vector<size_t> parent_starts,
        std::vector<Link> parents);

  size_t num_causes() const { return num_causes_; }
  size_t num_features() const { return num_nodes() - num_causes_; }
  size_t num_nodes() const { return leaks_.size(); }
  size_t num_edges() const { return parents_.size(); }

  uint32_t FeatureNode(FeatureId feature) const { return num_causes_ + feature; }
  uint32_t Index(NodeId id) const { return id.hidden() ? id.index : FeatureNode(id.index); }
  bool IsCause(uint32_t node) const { return node < num_causes_; }
  NodeId Id(uint32_t node) const {
    return IsCause(node) ? NodeId::Cause(node) : NodeId::Feature(node - num_causes_);
  }

  // The weight of the node's leak.
  double leak(uint32_t node) const { return leaks_[node]; }
  // Ascending. Only causes are parents.
  std::span<const Link> parents(uint32_t node) const {
    return {parents_.data() + parent_starts_[node], parents_.data() + parent_starts_[node + 1]};
  }
  // Ascending, and so causes before features.
  std::span<const Link> children(CauseId cause) const {
    return {children_.data() + child_starts_[cause], children_.data() + child_starts_[cause + 1]};
  }

  // Every cause, each after all of its parents.
  std::span<const CauseId> order() const { return order_; }
  // 1 for a cause with no child causes; otherwise one more than its highest child.
  int layer(CauseId cause) const { return layers_[cause]; }

 private:
  void IndexChildren();
  void SortCauses();

  size_t num_causes_;
  std::vector<double> leaks_;
  std::vector<size_t> parent_starts_;
  std::vector<Link> parents_;
  std::vector<size_t> child_starts_;
  std::vector<Link> children_;
  std::vector<CauseId> order_;
  std::vector<int> layers_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_GRAPH_H_
