#ifndef BELIEFNET_CORE_QUERY_H_
#define BELIEFNET_CORE_QUERY_H_

// What can be asked of a model of any family, and what it answers.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "core/data/node.h"

namespace beliefnet {

enum class Method {
  kAuto,         // Exact where that is feasible, otherwise sampling. Never in an answer.
  kExact,        // A row for which this is infeasible fails with RESOURCE_EXHAUSTED.
  kSampling,     // Markov chain Monte Carlo, with an error estimate.
  kVariational,  // The fast choice: mean field (noisy-OR) or one recognition pass (SBN).
};

struct InferOptions {
  Method method = Method::kAuto;
  // Sweeps of the sampler, or rounds of mean field. 0 leaves the choice to the model.
  int effort = 0;
  // Fills Posterior::explanations and Posterior::unexplained.
  bool explain = false;
  // Fills Posterior::anomaly.
  bool anomaly = false;
  // Fills Posterior::predictions with at most this many features.
  int predictions = 0;
};

struct WeightedFeature {
  FeatureId feature = 0;
  float weight = 0;
};

// Sorts by falling weight, and then by id, and keeps the first `top`.
void KeepHeaviest(std::vector<WeightedFeature>& features, size_t top = SIZE_MAX);

struct Posterior {
  struct Explanation {
    CauseId cause = 0;
    // Present features, each with the share of it (0 to 1) that the cause accounts for, directly
    // or through other causes. Largest first.
    std::vector<WeightedFeature> features;
  };

  // Not OK, with nothing else set, when this row has no answer: evidence of probability zero is
  // INVALID_ARGUMENT.
  absl::Status status;
  Method method = Method::kExact;
  // Ascending. A cause that is left out has probability 0 under `method`.
  std::vector<CauseId> causes;
  std::vector<float> probabilities;
  // Sampling only: the largest standard error of a probability, and whether the chains agree.
  float standard_error = 0;
  bool converged = true;

  // For the causes that account for any evidence, ascending by cause.
  std::vector<Explanation> explanations;
  // Present features that no cause is likely to explain, with the share that is left over.
  std::vector<WeightedFeature> unexplained;
  // Surprise at the row in nats: an estimate of -log P(evidence).
  std::optional<double> anomaly;
  // The likeliest features among those that the row neither has nor explicitly denies, with the
  // probability of each; for count models, the probability of being the next token. Largest first.
  std::vector<WeightedFeature> predictions;
};

enum class Estimator {
  kAuto,     // The family's usual one. Never in an answer.
  kExact,    // log P(row) by enumeration.
  kElbo,     // The variational lower bound.
  kAis,      // Annealed importance sampling: a lower bound in expectation.
  kHeldOut,  // Sum of count * log P(token given the row) over the row's held-out tokens.
};

struct ScoreOptions {
  Estimator estimator = Estimator::kAuto;
  // Annealing steps, posterior samples or mean-field rounds. 0 leaves the choice to the model.
  int effort = 0;
};

struct RowScore {
  absl::Status status;  // As in Posterior.
  double log_likelihood = 0;
};

struct Scores {
  // Depends on the model and the options alone, so that scores of parts of a data set combine.
  Estimator estimator = Estimator::kExact;
  std::vector<RowScore> rows;
};

struct SampleOptions {
  uint64_t seed = 0;
  // Row i of a call is row `first_row + i` of the seed's endless sequence.
  uint64_t first_row = 0;
  size_t rows = 1;
  // Tokens in a row, for a likelihood that does not model length. 0 means the training mean.
  int tokens_per_row = 0;
};

struct CauseSummary {
  struct Link {
    CauseId cause = 0;
    float value = 0;  // As Network::Edge::value.
  };

  // 1 is nearest the data; otherwise one more than the highest child.
  int layer = 1;
  // The probability that the cause is on before any evidence: its share of rows.
  float prior = 0;
  // The features that describe the cause best, best first, through any layers between.
  std::vector<WeightedFeature> top_features;
  // The strongest child causes, strongest first.
  std::vector<Link> children;
  // It is never on, or changes nothing when it is.
  bool dead = false;
  // A cause with a lower id that has nearly the same effect.
  std::optional<CauseId> duplicate_of;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_QUERY_H_
