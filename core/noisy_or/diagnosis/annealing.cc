#include "core/noisy_or/diagnosis/annealing.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/noisy_or/diagnosis/chains.h"

namespace beliefnet::noisy_or {
namespace {

constexpr int kDefaultSteps = 100;

// The least chance that q gives to either state of a node. Mean field is overconfident, and a
// likely state that chains seldom start near gets a huge weight when one does. On average a quarter
// of a node in a chain starts against q, which annealing soon mends.
double LeastDoubt(size_t nodes) {
  return std::clamp(0.25 / static_cast<double>(nodes), 1e-4, 0.05);
}

}  // namespace

double AnnealEvidence(const Problem& problem, std::span<const double> start, int steps,
                      uint64_t key, const WorkContext& work) {
  if (steps == 0) steps = kDefaultSteps;
  Chains chains(problem, key);
  std::vector<uint32_t> nodes;
  std::vector<float> log_odds(problem.size());
  const double doubt = LeastDoubt(problem.size() + 1);
  double log_normaliser = 0;
  for (uint32_t node = 0; node < problem.size(); ++node) {
    if (problem.nodes[node].present || chains.barren(node)) continue;
    const double on = std::clamp(start[node], doubt, 1 - doubt);
    nodes.push_back(node);
    log_odds[node] = std::log(on / (1 - on));
    log_normaliser -= std::log1p(-on);
  }

  chains.Start(std::vector<Chains::Mask>(problem.size()));
  PerChain log_weights = {};
  // Steps are shortest at first, where the states of q that P all but forbids die out.
  const auto beta = [&](int step) { return std::pow(static_cast<double>(step) / steps, 2); };
  for (int step = 0; step < steps && !work.Cancelled(); ++step) {
    const Chains::Values log_ratios = chains.Anneal(nodes, beta(step), log_odds);
    for (size_t chain = 0; chain < Chains::kCount; ++chain) {
      log_weights[chain] += (beta(step + 1) - beta(step)) * log_ratios[chain];
    }
  }
  double log_sum = -kInfinity;
  for (const double log_weight : log_weights) log_sum = LogAdd(log_sum, log_weight);
  return problem.log_scale + log_normaliser + log_sum - std::log(Chains::kCount);
}

}  // namespace beliefnet::noisy_or
