#include "core/noisy_or/diagnosis/explanation.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace beliefnet::noisy_or {
namespace {

constexpr double kLeastListedShare = 0.01;
constexpr double kLeastFollowedShare = 1e-4;
constexpr double kLeastUnexplainedShare = 0.5;

// For each edge, the part of its child's share that it passes to its parent.
std::vector<double> EdgeShares(const Problem& problem, const Solution& solution) {
  std::vector<double> shares(problem.edges.size());
  for (uint32_t node = 0; node < problem.size(); ++node) {
    double fired = 0;
    for (const uint32_t edge : problem.in(node)) fired += solution.fired[edge];
    if (fired <= 0 || solution.marginals[node] <= solution.unprompted[node]) continue;
    const double prompted = 1 - solution.unprompted[node] / solution.marginals[node];
    for (const uint32_t edge : problem.in(node)) {
      shares[edge] = prompted * solution.fired[edge] / fired;
    }
  }
  return shares;
}

// The node that takes the credit for what `node` does: for a stand-in, the present cause.
uint32_t Principal(const Problem& problem, uint32_t node) {
  const Problem::Node& source = problem.nodes[node];
  return source.leak == kInfinity ? *problem.Find(source.graph_node)->node : node;
}

}  // namespace

void ApproximateFirings(const Problem& problem, Solution& solution) {
  solution.fired.resize(problem.edges.size());
  solution.unprompted = solution.marginals;
  for (uint32_t node = 0; node < problem.size(); ++node) {
    const double leak = ProbabilityOf(problem.nodes[node].leak);
    for (const uint32_t edge : problem.in(node)) {
      const double chance = ProbabilityOf(problem.edges[edge].weight);
      const double parent = solution.marginals[problem.edges[edge].parent];
      solution.fired[edge] = solution.marginals[node] * parent * chance;
      solution.unprompted[node] *= 1 - parent * chance / (chance + (1 - chance) * leak);
    }
  }
}

void Explain(const Graph& graph, const Problem& problem, const Solution& solution,
             Posterior& posterior) {
  const std::vector<double> edge_shares = EdgeShares(problem, solution);
  std::map<CauseId, std::vector<WeightedFeature>> explained;
  for (uint32_t finding = 0; finding < problem.size(); ++finding) {
    if (graph.IsCause(problem.nodes[finding].graph_node)) continue;
    const FeatureId feature = graph.Id(problem.nodes[finding].graph_node).index;
    if (solution.unprompted[finding] >= kLeastUnexplainedShare) {
      posterior.unexplained.push_back({feature, static_cast<float>(solution.unprompted[finding])});
    }
    // Children come first, so a node's share is complete when it is taken.
    std::map<uint32_t, double, std::greater<>> pending = {{finding, 1}};
    while (!pending.empty()) {
      const auto [node, share] = *pending.begin();
      pending.erase(pending.begin());
      if (node != finding && share >= kLeastListedShare) {
        explained[problem.nodes[node].graph_node].push_back({feature, static_cast<float>(share)});
      }
      for (const uint32_t edge : problem.in(node)) {
        if (share * edge_shares[edge] < kLeastFollowedShare) continue;
        pending[Principal(problem, problem.edges[edge].parent)] += share * edge_shares[edge];
      }
    }
  }
  KeepHeaviest(posterior.unexplained);
  for (auto& [cause, features] : explained) {
    KeepHeaviest(features);
    posterior.explanations.push_back({cause, std::move(features)});
  }
}

}  // namespace beliefnet::noisy_or
