#include "core/noisy_or/diagnosis/prediction.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/data/node_error.h"
#include "core/noisy_or/diagnosis/explanation.h"

namespace beliefnet::noisy_or {
namespace {

// A cause this unlikely nominates no features, though it still counts for those that others do.
constexpr double kLeastNominator = 1e-5;
// The least probability of a cause, so that a token that mean field gave no thought to is unlikely
// and not impossible.
constexpr double kLeastProbability = 1e-9;

// Keeps a certain edge's Poisson mean finite.
double Rate(double weight) { return std::min(weight, 16.0); }

double ProbabilityIn(std::span<const CauseId> causes, std::span<const float> probabilities,
                     CauseId cause) {
  const auto found = std::ranges::lower_bound(causes, cause);
  return found != causes.end() && *found == cause ? probabilities[found - causes.begin()] : 0;
}

}  // namespace

Predictor::Predictor(const Graph& graph)
    : graph_(graph), by_leak_(graph.num_features()), cause_rates_(graph.num_causes()) {
  std::iota(by_leak_.begin(), by_leak_.end(), 0);
  std::ranges::stable_sort(by_leak_, {},
                           [&](FeatureId f) { return -graph.leak(graph.FeatureNode(f)); });
  for (uint32_t node = graph.num_causes(); node < graph.num_nodes(); ++node) {
    leak_rate_ += Rate(graph.leak(node));
    for (const Graph::Link& parent : graph.parents(node)) {
      cause_rates_[parent.node] += Rate(parent.weight);
    }
  }
}

std::vector<WeightedFeature> Predictor::Predict(const Row& row, const Problem& problem,
                                                const Solution& solution,
                                                const Posterior& posterior, const Oracle& oracle,
                                                size_t count) const {
  // The expected number of a feature's edges and leak that fire bounds its probability, whatever
  // the causes' correlations. Only the features whose bound could make the list are worked out.
  absl::flat_hash_map<FeatureId, double> bounds;
  const size_t leaky = std::min(by_leak_.size(), count + row.features.size() + row.evidence.size());
  for (const FeatureId feature : std::span(by_leak_).first(leaky)) bounds[feature] = 0;
  for (size_t i = 0; i < posterior.causes.size(); ++i) {
    if (posterior.probabilities[i] < kLeastNominator) continue;
    for (const Graph::Link& child : graph_.children(posterior.causes[i])) {
      if (graph_.IsCause(child.node)) continue;
      bounds[graph_.Id(child.node).index] +=
          posterior.probabilities[i] * std::min(child.weight, 1.0);
    }
  }
  for (const FeatureId feature : row.features) bounds.erase(feature);
  for (const Evidence& evidence : row.evidence) {
    if (!evidence.node.hidden() && evidence.state == State::kAbsent)
      bounds.erase(evidence.node.index);
  }

  std::vector<std::pair<double, FeatureId>> candidates;
  candidates.reserve(bounds.size());
  for (const auto& [feature, bound] : bounds) {
    candidates.emplace_back(bound + graph_.leak(graph_.FeatureNode(feature)), feature);
  }
  std::ranges::make_heap(candidates);
  std::vector<WeightedFeature> best;  // A heap with the least likely on top.
  const auto likelier = [](WeightedFeature a, WeightedFeature b) { return a.weight > b.weight; };
  for (; !candidates.empty(); candidates.pop_back()) {
    std::ranges::pop_heap(candidates);
    const auto [bound, feature] = candidates.back();
    if (best.size() == count && bound <= best.front().weight) break;
    const std::optional<double> known = oracle ? oracle(feature) : std::nullopt;
    const auto probability =
        static_cast<float>(known ? *known : Probability(feature, problem, solution, posterior));
    if (probability <= 0) continue;
    best.push_back({feature, probability});
    std::ranges::push_heap(best, likelier);
    if (best.size() <= count) continue;
    std::ranges::pop_heap(best, likelier);
    best.pop_back();
  }
  KeepHeaviest(best);
  return best;
}

double Predictor::Probability(FeatureId feature, const Problem& problem, const Solution& solution,
                              const Posterior& posterior) const {
  const uint32_t node = graph_.FeatureNode(feature);
  double off = std::exp(-graph_.leak(node));
  double silence_if_independent = 1;
  std::vector<NodeWeight> in_doubt;
  for (const Graph::Link& parent : graph_.parents(node)) {
    const double on = ProbabilityIn(posterior.causes, posterior.probabilities, parent.node);
    const double silence = 1 - on * ProbabilityOf(parent.weight);
    const Problem::Member* member = solution.silence ? problem.Find(parent.node) : nullptr;
    if (member != nullptr && member->node && on > 0 && on < 1) {
      in_doubt.push_back({*member->node, parent.weight});
      silence_if_independent *= silence;
    } else {
      off *= silence;
    }
  }
  const std::optional<double> silence =
      in_doubt.size() > 1 ? solution.silence(in_doubt) : std::nullopt;
  return 1 - off * silence.value_or(silence_if_independent);
}

absl::StatusOr<double> Predictor::ScoreTokens(const MeanFieldResult& q, const Row& held_out) const {
  double total_rate = leak_rate_;
  for (size_t i = 0; i < q.causes.size(); ++i) {
    total_rate += q.probabilities[i] * cause_rates_[q.causes[i]];
  }
  double score = 0;
  for (size_t i = 0; i < held_out.features.size(); ++i) {
    const uint32_t node = graph_.FeatureNode(held_out.features[i]);
    double rate = Rate(graph_.leak(node));
    for (const Graph::Link& parent : graph_.parents(node)) {
      const double on = ProbabilityIn(q.causes, q.probabilities, parent.node);
      rate += std::max(on, kLeastProbability) * Rate(parent.weight);
    }
    if (rate == 0) {
      const NodeId id = graph_.Id(node);
      return NodeError("the held-out tokens are impossible: " + Mention(id) +
                           " has a leak of 0 and nothing turns it on",
                       {id});
    }
    score += held_out.counts[i] * std::log(rate / std::max(rate, total_rate));
  }
  return score;
}

}  // namespace beliefnet::noisy_or
