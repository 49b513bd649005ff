#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PREDICTION_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PREDICTION_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/data/row_batch.h"
#include "core/noisy_or/diagnosis/problem.h"
#include "core/noisy_or/graph.h"
#include "core/noisy_or/mean_field.h"
#include "core/query.h"

namespace beliefnet::noisy_or {

// Says what else a row is likely to have. Immutable.
class Predictor {
 public:
  // May know a feature's probability better than a solution does. May be empty.
  using Oracle = std::function<std::optional<double>(FeatureId)>;

  // `graph` outlives this object.
  explicit Predictor(const Graph& graph);

  // Posterior::predictions for `posterior`, which comes from `solution`. A feature that is absent
  // only by being unlisted gets the probability that the row's causes would turn it on afresh.
  std::vector<WeightedFeature> Predict(const Row& row, const Problem& problem,
                                       const Solution& solution, const Posterior& posterior,
                                       const Oracle& oracle, size_t count) const;

  // The sum of count * log P(token) over `held_out`. A noisy-OR feature is on when a Poisson count
  // with the mean leak + sum of weight * z is above 0, so P(token) is the token's part of the sum
  // of those means under `q`. Fails with INVALID_ARGUMENT if nothing can turn a token on.
  absl::StatusOr<double> ScoreTokens(const MeanFieldResult& q, const Row& held_out) const;

 private:
  double Probability(FeatureId feature, const Problem& problem, const Solution& solution,
                     const Posterior& posterior) const;

  const Graph& graph_;
  std::vector<FeatureId> by_leak_;  // Largest first.
  std::vector<double> cause_rates_;
  double leak_rate_ = 0;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PREDICTION_H_
