#ifndef BELIEFNET_TESTS_REFERENCE_SBN_ORACLE_H_
#define BELIEFNET_TESTS_REFERENCE_SBN_ORACLE_H_

// A sigmoid belief network by its definition, in double precision, on the list of nodes and edges.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/data/row_batch.h"
#include "core/network.h"
#include "core/sbn/options.h"

namespace beliefnet::reference {

struct SbnOracle {
  struct Answer {
    double log_evidence = 0;
    std::vector<double> causes;
    // The posterior mean of each feature's chance, or for counts of its share of the tokens.
    std::vector<double> features;
  };

  // Sums over every state of the causes that the row does not give.
  Answer Enumerate(const Row& row) const;
  // The sum of Enumerate's log-evidence.
  double LogLikelihood(RowSpan rows) const;

  Network network;
  sbn::Likelihood likelihood = sbn::Likelihood::kBernoulli;
  double dispersion = 1;
};

// Fully connected layers, nearest the features first, with normal weights of deviation `scale`.
// Cause ids run from the top layer down, unlike those that a learner gives out.
Network RandomSbn(size_t features, const std::vector<size_t>& layers, double scale, uint64_t seed);

}  // namespace beliefnet::reference

#endif  // BELIEFNET_TESTS_REFERENCE_SBN_ORACLE_H_
