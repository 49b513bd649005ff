#include "core/noisy_or/loops.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace beliefnet::noisy_or {
namespace {

// Every step visits each cause, and this check may visit each pair.
constexpr size_t kMostCauses = 2048;
constexpr int64_t kMostLoopsPerEdge = 3;

}  // namespace

// A short loop is two features with two parents in common.
bool SuitsPropagation(const Parameters& parameters) {
  if (parameters.num_causes() > kMostCauses) return false;
  for (CauseId cause = 0; cause < parameters.num_causes(); ++cause) {
    if (!parameters.parents(NodeId::Cause(cause)).empty()) return false;
  }
  int64_t loops_left = kMostLoopsPerEdge * parameters.num_edges();
  absl::flat_hash_map<std::pair<CauseId, CauseId>, uint32_t> shared_children;
  for (FeatureId feature = 0; feature < parameters.num_features() && loops_left >= 0; ++feature) {
    const auto edges = parameters.parents(NodeId::Feature(feature));
    for (size_t i = 0; i < edges.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        loops_left -= shared_children[std::minmax(edges[i].parent, edges[j].parent)]++;
      }
    }
  }
  return loops_left >= 0;
}

}  // namespace beliefnet::noisy_or
