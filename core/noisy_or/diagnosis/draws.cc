#include "core/noisy_or/diagnosis/draws.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/noisy_or/graph.h"

namespace beliefnet::noisy_or {
namespace {

template <typename Visit>
void ForChainsIn(unsigned mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

}  // namespace

void EstimateFirings(const Problem& problem, std::span<const Draw> draws, Solution& solution) {
  std::vector<double> chances;
  chances.reserve(problem.edges.size());
  for (const Problem::Edge& edge : problem.edges) chances.push_back(ProbabilityOf(edge.weight));
  solution.fired.assign(problem.edges.size(), 0);
  solution.unprompted.assign(problem.size(), 0);
  const double share = 1.0 / static_cast<double>(draws.size() * Chains::kCount);

  for (uint32_t node = 0; node < problem.size(); ++node) {
    const double leak = ProbabilityOf(problem.nodes[node].leak);
    for (const Draw& draw : draws) {
      if (draw[node] == 0) continue;
      const auto where_both_on = [&](uint32_t edge, auto visit) {
        ForChainsIn(draw[node] & draw[problem.edges[edge].parent], visit);
      };
      PerChain prompted = {};
      for (const uint32_t edge : problem.in(node)) {
        where_both_on(edge, [&](int c) { prompted[c] += (1 - prompted[c]) * chances[edge]; });
      }
      PerChain given_on = {};
      ForChainsIn(draw[node], [&](int c) {
        const double unprompted = (1 - prompted[c]) * leak;
        given_on[c] = share / std::max(prompted[c] + unprompted, 1e-300);
        solution.unprompted[node] += unprompted * given_on[c];
      });
      for (const uint32_t edge : problem.in(node)) {
        where_both_on(edge, [&](int c) { solution.fired[edge] += chances[edge] * given_on[c]; });
      }
    }
  }
}

double EstimateSilence(std::span<const Draw> draws, std::span<const NodeWeight> weights) {
  std::vector<double> misses;
  for (const NodeWeight& source : weights) misses.push_back(std::exp(-source.weight));
  double sum = 0;
  for (const Draw& draw : draws) {
    PerChain silent;
    silent.fill(1);
    for (size_t i = 0; i < weights.size(); ++i) {
      ForChainsIn(draw[weights[i].node], [&](int chain) { silent[chain] *= misses[i]; });
    }
    sum = std::accumulate(silent.begin(), silent.end(), sum);
  }
  return sum / static_cast<double>(draws.size() * Chains::kCount);
}

}  // namespace beliefnet::noisy_or
