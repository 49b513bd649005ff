#include "core/noisy_or/likeness.h"

#include <algorithm>
#include <utility>

namespace beliefnet::noisy_or {
namespace {

constexpr double kDuplicateCosine = 0.95;
// An edge with less of its cause's squared norm than this hardly moves a cosine.
constexpr double kNegligibleShare = 1e-3;

// Rises like the probability and costs less.
double Strength(double weight) { return 1 - 1 / (1 + weight); }

double SquaredStrength(std::span<const Graph::Link> children) {
  double sum = 0;
  for (const Graph::Link& child : children) sum += Strength(child.weight) * Strength(child.weight);
  return sum;
}

}  // namespace

std::vector<float> RoughPriors(const Graph& graph) {
  std::vector<float> priors(graph.num_nodes());
  const auto compute = [&](uint32_t node) {
    double off = std::exp(-graph.leak(node));
    for (const auto [parent, weight] : graph.parents(node)) {
      off *= 1 - priors[parent] * (weight < 0.05 ? weight : ProbabilityOf(weight));
    }
    priors[node] = 1 - off;
  };
  for (const CauseId cause : graph.order()) compute(cause);
  for (uint32_t node = graph.num_causes(); node < graph.num_nodes(); ++node) compute(node);
  return priors;
}

double DuplicateFinder::SquaredNorm(CauseId cause) {
  double& cached = squared_norms_[cause];
  if (cached < 0) cached = SquaredStrength(graph_.children(cause));
  return cached;
}

std::optional<CauseId> DuplicateFinder::Find(CauseId cause) {
  return MostLike(graph_.children(cause), cause, kDuplicateCosine);
}

std::optional<CauseId> DuplicateFinder::MostLike(std::span<const Graph::Link> children, CauseId end,
                                                 double cosine) {
  const double squared_norm = SquaredStrength(children);
  const double negligible = kNegligibleShare * squared_norm / children.size();
  std::vector<CauseId> others;
  for (const Graph::Link& child : children) {
    const double strength = Strength(child.weight);
    if (strength * strength <= negligible) continue;
    for (const auto [other, weight] : graph_.parents(child.node)) {
      if (other >= end) break;
      if (products_[other] == 0) others.push_back(other);
      products_[other] += strength * Strength(weight);
    }
  }
  std::optional<CauseId> best;
  for (const CauseId other : others) {
    const double product = std::exchange(products_[other], 0);
    if (product <= cosine * std::sqrt(squared_norm * SquaredNorm(other))) continue;
    cosine = product / std::sqrt(squared_norm * SquaredNorm(other));
    best = other;
  }
  return best;
}

}  // namespace beliefnet::noisy_or
