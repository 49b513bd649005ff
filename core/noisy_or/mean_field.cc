#include "core/noisy_or/mean_field.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace beliefnet::noisy_or {
namespace {

constexpr int kQueryRounds = 10;

// Rounding can put the bound of a certain row just above 0.
double BoundOf(const LocalGraph& graph, size_t row) { return std::min(graph.bounds[row], 0.0); }

// Copies out what `graph` has found for `rows`.
void Collect(const LocalGraph& graph, RowSpan rows, MeanFieldResult* results) {
  graph.ForEachNode([&](const LocalGraph::Block& block, uint32_t lane) {
    const size_t node = block.first_node + lane;
    if (block.hidden) results[graph.nodes.row[node]].causes.push_back(graph.nodes.index[node]);
  });
  for (size_t row = 0; row < graph.bounds.size(); ++row) {
    MeanFieldResult& result = results[row];
    result.elbo = BoundOf(graph, row);
    for (const auto [node, state] : rows[row].evidence) {
      if (node.hidden() && state == State::kAbsent) result.causes.push_back(node.index);
    }
    std::ranges::sort(result.causes);
    result.probabilities.reserve(result.causes.size());
    for (const CauseId cause : result.causes) {
      result.probabilities.push_back(graph.cell_q[graph.Cell(row, cause)]);
    }
  }
}

}  // namespace

MeanField::MeanField(const Graph& graph, const AscentOptions& options)
    : parameters_(graph), options_(SuitedTo(parameters_, options)) {
  options_.rounds = std::max(options_.rounds, kQueryRounds);
}

template <typename Take>
void MeanField::Run(RowSpan rows, int rounds, size_t propagate_below, Take take) const {
  AscentOptions options = options_;
  options.propagate_below = propagate_below;
  if (rounds > 0) options.rounds = rounds;
  LocalGraph& graph = ThreadLocalGraph();
  for (size_t first = 0; first < rows.size(); first += graph.bounds.size()) {
    Ascend(parameters_, rows.subspan(first, rows.size() - first), options, graph);
    take(graph, first);
  }
}

MeanFieldResult MeanField::Infer(const Row& row, int rounds) const {
  RowBatch batch;
  batch.Add(row);
  return std::move(InferAll(batch, rounds).front());
}

std::vector<MeanFieldResult> MeanField::InferAll(RowSpan rows, int rounds) const {
  std::vector<MeanFieldResult> results(rows.size());
  Run(rows, rounds, options_.propagate_below, [&](const LocalGraph& graph, size_t first) {
    Collect(graph, rows.subspan(first, graph.bounds.size()), &results[first]);
  });
  return results;
}

std::vector<double> MeanField::Bounds(RowSpan rows, int rounds) const {
  std::vector<double> bounds(rows.size(), -std::numeric_limits<double>::infinity());
  for (const size_t propagate_below : {size_t{0}, SIZE_MAX}) {
    Run(rows, rounds, propagate_below, [&](const LocalGraph& graph, size_t first) {
      for (size_t row = 0; row < graph.bounds.size(); ++row) {
        bounds[first + row] = std::max(bounds[first + row], BoundOf(graph, row));
      }
    });
  }
  return bounds;
}

}  // namespace beliefnet::noisy_or
