#ifndef BELIEFNET_CORE_NOISY_OR_MEAN_FIELD_H_
#define BELIEFNET_CORE_NOISY_OR_MEAN_FIELD_H_

#include <vector>

#include "core/data/row_batch.h"
#include "core/noisy_or/ascent.h"
#include "core/noisy_or/graph.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// Independent probabilities q of the causes that approximate one row's posterior.
struct MeanFieldResult {
  // Ascending. A cause that is left out has q = 0; one that the row observes has 0 or 1.
  std::vector<CauseId> causes;
  std::vector<float> probabilities;
  // A lower bound on log P(evidence). It is finite, because weights of 0 and infinity are first
  // moved just inside that range.
  double elbo = 0;
};

// Variational inference on one graph. Building it costs a pass over the graph; a row then costs
// what its present nodes and their ancestors do. Thread-safe.
class MeanField {
 public:
  // `options` are those of training; a query runs more rounds than they ask for.
  explicit MeanField(const Graph& graph, const AscentOptions& options = {});

  // Takes evidence of every kind. `rounds` of 0 asks for the default.
  MeanFieldResult Infer(const Row& row, int rounds = 0) const;
  // The same results, sooner if the rows are short.
  std::vector<MeanFieldResult> InferAll(RowSpan rows, int rounds = 0) const;

  // For each row, the higher of the bounds from the two kinds of start.
  std::vector<double> Bounds(RowSpan rows, int rounds = 0) const;

 private:
  // Calls `take(graph, first_row)` for each local graph that the rows fill.
  template <typename Take>
  void Run(RowSpan rows, int rounds, size_t propagate_below, Take take) const;

  Parameters parameters_;
  AscentOptions options_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_MEAN_FIELD_H_
