#include "core/noisy_or/structure/growth.h"

#include <algorithm>
#include <vector>

#include "core/noisy_or/structure/edge_search.h"

namespace beliefnet::noisy_or {
namespace {

// In nats. Chance alone gives one unrelated pair in a hundred as much, but the M-step's discount
// wears such an edge away.
constexpr float kLeastEdgeGain = 2.5f;
constexpr size_t kMostNewParents = 4;
constexpr float kLeastKeptLeak = 0.3f;

struct NewEdge {
  CauseId parent = 0;
  float probability = 0;
};

// Each edge is refitted after the better ones, so that related parents do not claim the same rows.
std::vector<NewEdge> ChooseParents(uint32_t child, WindowLayer& children,
                                   const WindowLayer& parents, const Parameters& parameters,
                                   EdgeSearch& search) {
  const NodeId id = children.Id(child);
  const size_t degree = parameters.parents(id).size();
  if (children.total(child) < 2 || degree >= kMaxLearnedParents) return {};
  const auto pairs = [&](auto visit) {
    children.ForEachEntry(child, [&](uint32_t row, const WindowLayer::Entry& entry) {
      for (const WindowLayer::Entry& parent : parents.row(row)) {
        visit(parent.node, parent.on, entry);
      }
    });
  };
  const auto exposure = [&](CauseId parent) {
    return parameters.FindEdge(parent, id) == nullptr ? parents.total(parent) : 0;
  };
  const size_t most = std::min(kMostNewParents, kMaxLearnedParents - degree);

  std::vector<NewEdge> chosen;
  for (Candidate& candidate :
       search.Find(children, parents.num_nodes(), {kLeastEdgeGain, most}, pairs, exposure)) {
    if (!chosen.empty()) candidate.Fit(children);
    if (candidate.gain < kLeastEdgeGain) continue;
    chosen.push_back({candidate.node, candidate.probability});
    for (const Sighting& sighting : candidate.sightings) {
      children.Explain(sighting.entry, sighting.parent_q * candidate.probability);
    }
  }
  return chosen;
}

}  // namespace

void AddLearnedEdge(CauseId parent, NodeId child, float probability, float frequency,
                    Parameters& parameters) {
  parameters.SetEdge(parent, child, WeightOf(probability));
  if (parameters.leak_locked(child)) return;
  const float leak = parameters.Leak(child);
  parameters.SetLeak(child, std::max(leak - frequency * probability, kLeastKeptLeak * leak));
}

void GrowEdges(WindowLayer& children, const WindowLayer& parents, const WorkContext& work,
               Parameters& parameters) {
  std::vector<EdgeSearch> searches(work.threads());
  std::vector<std::vector<NewEdge>> chosen(children.num_nodes());
  ParallelForEach(work, chosen.size(), [&](size_t child, int worker) {
    if (children.total(child) == 0) return;
    chosen[child] = ChooseParents(child, children, parents, parameters, searches[worker]);
  });
  for (uint32_t child = 0; child < chosen.size(); ++child) {
    for (const auto [parent, probability] : chosen[child]) {
      const float frequency = parents.total(parent) / parents.num_rows();
      AddLearnedEdge(parent, children.Id(child), probability, frequency, parameters);
    }
  }
}

}  // namespace beliefnet::noisy_or
