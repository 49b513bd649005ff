#include "core/cycle.h"

#include <algorithm>
#include <cstdint>

namespace beliefnet {

std::vector<CauseId> FindCycle(size_t num_causes, std::span<const Network::Edge> edges) {
  std::vector<std::vector<CauseId>> unvisited_children(num_causes);
  for (const Network::Edge& edge : edges) {
    if (edge.child.hidden()) unvisited_children[edge.parent].push_back(edge.child.index);
  }
  // A depth-first search with its own stack, since a chain of causes may be very long.
  std::vector<uint8_t> on_path(num_causes);
  std::vector<CauseId> path;
  for (CauseId root = 0; root < num_causes; ++root) {
    path = {root};
    while (!path.empty()) {
      std::vector<CauseId>& children = unvisited_children[path.back()];
      on_path[path.back()] = children.empty() ? 0 : 1;
      if (children.empty()) {
        path.pop_back();
        continue;
      }
      const CauseId child = children.back();
      children.pop_back();
      if (on_path[child] != 0) return {std::ranges::find(path, child), path.end()};
      path.push_back(child);
    }
  }
  return {};
}

}  // namespace beliefnet
