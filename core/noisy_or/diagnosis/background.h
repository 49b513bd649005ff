#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_BACKGROUND_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_BACKGROUND_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/data/row_batch.h"
#include "core/noisy_or/diagnosis/problem.h"
#include "core/noisy_or/graph.h"
#include "core/query.h"

namespace beliefnet::noisy_or {

// A sum of weights from which terms can be taken back, infinite ones too.
class WeightSum {
 public:
  void Add(double weight) { Change(weight, 1); }
  void Remove(double weight) { Change(weight, -1); }
  double value() const { return infinite_ > 0 ? kInfinity : std::fmax(finite_, 0); }

 private:
  void Change(double weight, int sign) {
    if (weight == kInfinity) {
      infinite_ += sign;
    } else {
      finite_ += sign * weight;
    }
  }

  double finite_ = 0;
  int infinite_ = 0;
};

// The graph summed out under a row that lists nothing, so that a real row pays only for the causes
// that it touches. Immutable.
//
// A cause with input x, whose being on costs c, contributes the factor
// exp(-s(x)) = exp(-x) + (1 - exp(-x)) exp(-c). It charges a parent of weight w the toll
// s(leak + w) - s(leak), which becomes part of that parent's c. This is exact for a cause with at
// most one parent, and for any cause if c = 0, as when features are unobserved. Otherwise it is
// exact for the states in which at most one of the parents is on.
class Background {
 public:
  // `graph` outlives this object. `unlisted` is the state of every feature.
  Background(const Graph& graph, State unlisted);

  // c: the weights to absent features and the tolls of child causes.
  const WeightSum& cost(CauseId cause) const { return costs_[cause]; }
  // The toll on each of the cause's parents, in the order of Graph::parents.
  std::span<const double> tolls(CauseId cause) const {
    return {tolls_.data() + edge_starts_[cause], tolls_.data() + edge_starts_[cause + 1]};
  }
  // The node's term in -log P(evidence): s(leak) for a cause, and the leak of an absent feature.
  double surprise(uint32_t node) const;
  const WeightSum& total_surprise() const { return total_surprise_; }
  // The nodes whose surprise is infinite.
  std::span<const uint32_t> contradicted() const { return contradicted_; }
  // The cause's posterior, with its parents taken to be independent.
  double probability(CauseId cause) const { return probabilities_[cause]; }

  // Fills the causes and probabilities of `posterior` from the marginals of a problem, and from
  // the background for the causes that are not its members. With `likely_only`, those of the
  // latter that stay below kNegligible are left out.
  void Complete(const Problem& problem, std::span<const double> marginals, bool likely_only,
                Posterior& posterior) const;

  static constexpr double kNegligible = 1e-4;

 private:
  void SumOut(CauseId cause);
  template <typename Lookup>
  double ProbabilityGiven(CauseId cause, Lookup parent_probability) const;

  const Graph& graph_;
  State unlisted_;
  std::vector<WeightSum> costs_;
  std::vector<double> surprises_;
  WeightSum total_surprise_;
  std::vector<uint32_t> contradicted_;
  std::vector<size_t> edge_starts_;
  std::vector<double> tolls_;
  // Given the evidence below it, a cause is again a noisy-OR of its parents: with this leak, and
  // with each edge's weight less its toll.
  std::vector<double> tilted_leaks_;
  std::vector<double> tilted_edges_;  // As probabilities.
  std::vector<double> probabilities_;
  std::vector<CauseId> likely_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_BACKGROUND_H_
