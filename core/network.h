#ifndef BELIEFNET_CORE_NETWORK_H_
#define BELIEFNET_CORE_NETWORK_H_

#include <optional>
#include <vector>

#include "core/data/node.h"

namespace beliefnet {

// A network as users write and read it, in the terms of nodes.csv and edges.csv. Only causes are
// parents. A value that is unset is left for the learner to choose; a locked one is never trained.
//
//                  noisy-OR                                     sigmoid belief network
//   node value     leak: P(on given no parent on)               bias
//   edge value     P(this parent alone turns the child on)      weight
struct Network {
  struct Node {
    std::optional<double> value;
    bool locked = false;
  };
  struct Edge {
    CauseId parent = 0;
    NodeId child;
    std::optional<double> value;
    bool locked = false;
  };

  std::vector<Node> features;
  std::vector<Node> causes;
  std::vector<Edge> edges;
};

// A change to a trained network. What it does not mention keeps what was learned.
struct NetworkEdit {
  struct NodeChange {
    NodeId node;
    Network::Node to;  // An unset value keeps the learned one.
  };

  // New causes take the next ids, and the lists below may use them.
  size_t added_causes = 0;
  std::vector<NodeChange> set_nodes;
  std::vector<Network::Edge> set_edges;  // Added, or changed if they exist.
  std::vector<Network::Edge> removed_edges;
  // Causes that a user has named or labelled: structure learning never merges or reuses them.
  std::vector<CauseId> kept_causes;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_NETWORK_H_
