#include "core/noisy_or/diagnosis/simulation.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"

namespace beliefnet::noisy_or {
namespace {

// Longer than any wait that Random::Uniform can give, and so as good as infinite.
constexpr double kCertainWeight = 40;

}  // namespace

Simulator::Simulator(const Graph& graph) : graph_(graph) {
  leak_ends_.reserve(graph.num_nodes());
  double sum = 0;
  for (uint32_t node = 0; node < graph.num_nodes(); ++node) {
    leak_ends_.push_back(sum += std::min(graph.leak(node), kCertainWeight));
  }
}

void Simulator::AddRow(Random& random, RowBatch& rows) const {
  const auto wait = [&] { return -std::log(random.Uniform()); };
  std::vector<uint32_t> on;
  for (auto end = std::ranges::upper_bound(leak_ends_, wait()); end != leak_ends_.end();
       end = std::upper_bound(end, leak_ends_.end(), *end + wait())) {
    on.push_back(end - leak_ends_.begin());
  }

  absl::flat_hash_set<uint32_t> seen(on.begin(), on.end());
  std::vector<FeatureId> features;
  std::vector<Evidence> causes;
  for (size_t next = 0; next < on.size(); ++next) {
    const NodeId id = graph_.Id(on[next]);
    if (!id.hidden()) {
      features.push_back(id.index);
      continue;
    }
    causes.push_back({id, State::kPresent});
    double left = wait();
    for (const Graph::Link& child : graph_.children(id.index)) {
      left -= child.weight;
      if (left >= 0) continue;
      if (seen.insert(child.node).second) on.push_back(child.node);
      left = wait();
    }
  }
  rows.Add(Row{.features = features, .evidence = causes});
}

}  // namespace beliefnet::noisy_or
