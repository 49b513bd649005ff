#ifndef BELIEFNET_TESTS_REFERENCE_NOISY_OR_POSTERIOR_H_
#define BELIEFNET_TESTS_REFERENCE_NOISY_OR_POSTERIOR_H_

// Plain noisy-OR posteriors, straight from the definition. Every value of the network is set.

#include <cstdint>
#include <vector>

#include "core/data/row_batch.h"
#include "core/network.h"

namespace beliefnet::reference {

struct EnumeratedPosterior {
  // Minus infinity for impossible evidence, and then the rest is empty.
  double log_evidence = 0;
  std::vector<double> causes;
  // For each feature, the probability that the causes would turn it on afresh.
  std::vector<double> predictions;
  // For each present feature, the probability that only its leak fired.
  std::vector<double> unexplained;
  // For each of the network's edges into a present feature, the probability that it fired.
  std::vector<double> fired;
};

// Visits every state of the causes.
EnumeratedPosterior EnumerateNoisyOr(const Network& network, const Row& row);

// The causes' posteriors by parallel tempering over single Gibbs flips: slow, but unrelated to the
// product's sampler. No value of the network is 0 or 1, and the row observes no cause.
std::vector<double> TemperNoisyOr(const Network& network, const Row& row, int sweeps,
                                  uint64_t seed);

}  // namespace beliefnet::reference

#endif  // BELIEFNET_TESTS_REFERENCE_NOISY_OR_POSTERIOR_H_
