#include "core/noisy_or/diagnosis/problem.h"

#include <algorithm>
#include <numeric>

namespace beliefnet::noisy_or {

double LogAdd(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == -kInfinity ? a : a + std::log1p(std::exp(b - a));
}

const Problem::Member* Problem::Find(CauseId cause) const {
  const auto found = std::ranges::lower_bound(members, cause, {}, &Member::cause);
  return found != members.end() && found->cause == cause ? &*found : nullptr;
}

void Problem::IndexEdges() {
  in_edges.resize(edges.size());
  std::iota(in_edges.begin(), in_edges.end(), 0);
  out_starts.assign(nodes.size() + 1, 0);
  for (const Edge& edge : edges) ++out_starts[edge.parent];
  std::partial_sum(out_starts.begin(), out_starts.end(), out_starts.begin());
  out_edges.resize(edges.size());
  for (uint32_t edge = edges.size(); edge-- > 0;)
    out_edges[--out_starts[edges[edge].parent]] = edge;
}

}  // namespace beliefnet::noisy_or
