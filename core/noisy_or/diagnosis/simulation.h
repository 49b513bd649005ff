#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_SIMULATION_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_SIMULATION_H_

#include <cstdint>
#include <vector>

#include "core/base/random.h"
#include "core/data/row_batch.h"
#include "core/noisy_or/graph.h"

namespace beliefnet::noisy_or {

// Draws rows from a network, each at the cost of the edges of the causes that are on. Immutable.
class Simulator {
 public:
  // `graph` outlives this object.
  explicit Simulator(const Graph& graph);

  // Appends one row, whose evidence lists the causes that were on.
  void AddRow(Random& random, RowBatch& rows) const;

 private:
  const Graph& graph_;
  // The running sum of the leaks. Node i leaks when a Poisson process of rate 1 has an event
  // between entries i - 1 and i, so the nodes that do not leak are skipped.
  std::vector<double> leak_ends_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_SIMULATION_H_
