#include "core/noisy_or/diagnosis/background.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace beliefnet::noisy_or {
namespace {

double Surprise(double input, double cost) {
  return cost == 0 ? 0 : std::fmax(-LogAdd(-input, LogOn(input) - cost), 0);
}

// The probability of an input, less the part that the evidence below refutes.
double Tilt(double weight, double refuted) {
  return refuted == kInfinity ? 0 : ProbabilityOf(std::fmax(weight - refuted, 0));
}

}  // namespace

Background::Background(const Graph& graph, State unlisted)
    : graph_(graph),
      unlisted_(unlisted),
      costs_(graph.num_causes()),
      surprises_(graph.num_causes()),
      edge_starts_(graph.num_causes() + 1),
      tilted_leaks_(graph.num_causes()),
      probabilities_(graph.num_causes()) {
  for (CauseId cause = 0; cause < graph.num_causes(); ++cause) {
    edge_starts_[cause + 1] = edge_starts_[cause] + graph.parents(cause).size();
    if (unlisted != State::kAbsent) continue;
    for (const Graph::Link& child : graph.children(cause)) {
      if (!graph.IsCause(child.node)) costs_[cause].Add(child.weight);
    }
  }
  tolls_.resize(edge_starts_.back());
  tilted_edges_.resize(edge_starts_.back());
  std::for_each(graph.order().rbegin(), graph.order().rend(), [&](CauseId c) { SumOut(c); });

  for (const CauseId cause : graph.order()) {
    probabilities_[cause] = ProbabilityGiven(cause, [&](CauseId c) { return probabilities_[c]; });
  }
  for (uint32_t node = 0; node < graph.num_nodes(); ++node) {
    total_surprise_.Add(surprise(node));
    if (surprise(node) == kInfinity) contradicted_.push_back(node);
    if (graph.IsCause(node) && probabilities_[node] >= kNegligible) likely_.push_back(node);
  }
}

void Background::SumOut(CauseId cause) {
  const double cost = costs_[cause].value();
  const double leak = graph_.leak(cause);
  const double surprise = surprises_[cause] = Surprise(leak, cost);
  tilted_leaks_[cause] = Tilt(leak, surprise);
  size_t edge = edge_starts_[cause];
  for (const Graph::Link& parent : graph_.parents(cause)) {
    if (surprise < kInfinity) tolls_[edge] = Surprise(leak + parent.weight, cost) - surprise;
    tilted_edges_[edge] = Tilt(parent.weight, tolls_[edge]);
    costs_[parent.node].Add(tolls_[edge++]);
  }
}

double Background::surprise(uint32_t node) const {
  if (graph_.IsCause(node)) return surprises_[node];
  return unlisted_ == State::kAbsent ? graph_.leak(node) : 0;
}

template <typename Lookup>
double Background::ProbabilityGiven(CauseId cause, Lookup parent_probability) const {
  double on = tilted_leaks_[cause];
  size_t edge = edge_starts_[cause];
  for (const Graph::Link& parent : graph_.parents(cause)) {
    on += (1 - on) * parent_probability(parent.node) * tilted_edges_[edge++];
  }
  return on;
}

void Background::Complete(const Problem& problem, std::span<const double> marginals,
                          bool likely_only, Posterior& posterior) const {
  absl::flat_hash_map<CauseId, double> changed;
  changed.reserve(problem.members.size());
  for (const Problem::Member& member : problem.members) {
    changed[member.cause] = member.node ? std::clamp(marginals[*member.node], 0.0, 1.0) : 0;
  }
  const auto current = [&](CauseId cause) {
    const auto found = changed.find(cause);
    return found == changed.end() ? probabilities_[cause] : found->second;
  };

  // Changes spread downwards, highest layer first, until they are too small to matter.
  std::priority_queue<std::pair<int, CauseId>> pending;
  const auto spread = [&](CauseId cause) {
    const double change = std::fabs(current(cause) - probabilities_[cause]);
    for (const Graph::Link& child : graph_.children(cause)) {
      if (change < kNegligible || !graph_.IsCause(child.node)) break;
      if (change * child.weight >= kNegligible && changed.try_emplace(child.node).second) {
        pending.emplace(graph_.layer(child.node), child.node);
      }
    }
  };
  for (const Problem::Member& member : problem.members) spread(member.cause);
  std::vector<CauseId> reached;
  while (!pending.empty()) {
    const CauseId cause = pending.top().second;
    pending.pop();
    changed[cause] = ProbabilityGiven(cause, current);
    if (changed[cause] >= kNegligible) reached.push_back(cause);
    spread(cause);
  }

  std::vector<CauseId>& causes = posterior.causes;
  if (likely_only) {
    for (const Problem::Member& member : problem.members) reached.push_back(member.cause);
    std::ranges::sort(reached);
    std::ranges::set_union(reached, likely_, std::back_inserter(causes));
  } else {
    for (CauseId cause = 0; cause < graph_.num_causes(); ++cause) causes.push_back(cause);
  }
  posterior.probabilities.reserve(causes.size());
  for (const CauseId cause : causes) posterior.probabilities.push_back(current(cause));
}

}  // namespace beliefnet::noisy_or
