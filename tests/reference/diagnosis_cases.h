#ifndef BELIEFNET_TESTS_REFERENCE_DIAGNOSIS_CASES_H_
#define BELIEFNET_TESTS_REFERENCE_DIAGNOSIS_CASES_H_

// Seeded noisy-OR networks and evidence, shared by the diagnosis tests and benchmark.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/data/row_batch.h"
#include "core/network.h"
#include "core/noisy_or/diagnosis/diagnosis.h"
#include "core/query.h"

namespace beliefnet::reference {

struct DiagnosisCase {
  Network network;
  RowBatch rows;  // One row.
};

// Up to 11 causes in any acyclic shape, with evidence of every kind on every kind of node. Values
// are ordinary, rare or all but certain; with `extremes` some are exactly 0 or 1, and the evidence
// may be impossible.
DiagnosisCase SmallCase(uint64_t seed, bool extremes);

struct FaultGraphShape {
  // Causes in each layer, nearest the data first. Every cause is rare.
  std::vector<size_t> layers = {150};
  size_t findings = 400;
  size_t parents_per_finding = 5;  // On average, from any layer but mostly the first.
};

// A hand-made graph of faults and alerts. A third of the edges between causes are all but certain.
Network FaultGraph(const FaultGraphShape& shape, uint64_t seed);

// Adds a row with `present` findings, most of them from a few faults and some by chance.
void AddIncident(const Network& network, size_t present, State unlisted, Random& random,
                 RowBatch& rows);

// A valid network, ready for queries of one row.
class Diagnosed {
 public:
  explicit Diagnosed(const Network& network)
      : graph_(noisy_or::Graph::FromNetwork(network).value()),
        mean_field_(graph_),
        diagnosis_(graph_, mean_field_) {}

  const noisy_or::MeanField& mean_field() const { return mean_field_; }
  const noisy_or::Diagnosis& diagnosis() const { return diagnosis_; }

  Posterior Infer(RowSpan row, const InferOptions& options = {}) const;
  RowScore Score(RowSpan row, const ScoreOptions& options) const;
  // The probability of every cause, 0 for those that are left out.
  std::vector<double> Dense(const Posterior& posterior) const;

 private:
  noisy_or::Graph graph_;
  noisy_or::MeanField mean_field_;
  noisy_or::Diagnosis diagnosis_;
};

double LargestDifference(std::span<const double> a, std::span<const double> b);

}  // namespace beliefnet::reference

#endif  // BELIEFNET_TESTS_REFERENCE_DIAGNOSIS_CASES_H_
