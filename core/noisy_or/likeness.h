#ifndef BELIEFNET_CORE_NOISY_OR_LIKENESS_H_
#define BELIEFNET_CORE_NOISY_OR_LIKENESS_H_

// Measures of a graph's causes and edges that structure learning and summaries share.

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "core/noisy_or/graph.h"

namespace beliefnet::noisy_or {

// What an edge adds to the log-likelihood each time its parent is on, in nats, if without it the
// child would have the weight `background`: the divergence of two Poisson distributions.
inline double EdgeWorth(double weight, double background) {
  return (weight + background) * std::log1p(weight / background) - weight;
}

// Each node's probability of being on, if its parents were independent.
std::vector<float> RoughPriors(const Graph& graph);

// Finds causes that have nearly the same effect: the cosine of their edges' probabilities is high.
// Thread-compatible.
class DuplicateFinder {
 public:
  explicit DuplicateFinder(const Graph& graph) : graph_(graph), products_(graph.num_causes()) {}

  // The cause with a lower id that is most like `cause`, if any is a duplicate.
  std::optional<CauseId> Find(CauseId cause);
  // The cause below `end` that is most like one with these children, if any is above `cosine`.
  std::optional<CauseId> MostLike(std::span<const Graph::Link> children, CauseId end,
                                  double cosine);

 private:
  double SquaredNorm(CauseId cause);

  const Graph& graph_;
  std::vector<double> products_;
  std::vector<double> squared_norms_ = std::vector<double>(graph_.num_causes(), -1);
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_LIKENESS_H_
