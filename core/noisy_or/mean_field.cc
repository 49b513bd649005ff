#include "core/noisy_or/mean_field.h"

#include <algorithm>
#include <utility>

namespace beliefnet::noisy_or {
namespace {

constexpr int kQueryRounds = 10;

}  // namespace

MeanField::MeanField(const Graph& graph, const AscentOptions& options)
    : parameters_(graph), options_(SuitedTo(parameters_, options)) {
  options_.rounds = std::max(options_.rounds, kQueryRounds);
}

MeanFieldResult MeanField::Infer(const Row& row, int rounds) const {
  return Run(row, rounds, options_.propagate_below);
}

double MeanField::Bound(const Row& row, int rounds) const {
  return std::max(Run(row, rounds, 0).elbo, Run(row, rounds, SIZE_MAX).elbo);
}

MeanFieldResult MeanField::Run(const Row& row, int rounds, size_t propagate_below) const {
  AscentOptions options = options_;
  options.propagate_below = propagate_below;
  if (rounds > 0) options.rounds = rounds;
  RowBatch batch;
  batch.Add(row);
  LocalGraph& graph = ThreadLocalGraph();
  Ascend(parameters_, batch, options, graph);

  // Rounding can put the bound of a certain row just above 0.
  MeanFieldResult result{.elbo = std::min(graph.bounds[0], 0.0)};
  graph.ForEachNode([&](const LocalGraph::Block& block, uint32_t lane) {
    if (block.hidden) result.causes.push_back(graph.nodes.index[block.first_node + lane]);
  });
  for (const Evidence& evidence : row.evidence) {
    if (evidence.node.hidden() && evidence.state == State::kAbsent) {
      result.causes.push_back(evidence.node.index);
    }
  }
  std::ranges::sort(result.causes);
  result.probabilities.reserve(result.causes.size());
  for (const CauseId cause : result.causes) {
    result.probabilities.push_back(graph.cell_q[graph.Cell(0, cause)]);
  }
  return result;
}

}  // namespace beliefnet::noisy_or
