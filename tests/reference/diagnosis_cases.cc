#include "tests/reference/diagnosis_cases.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace beliefnet::reference {
namespace {

double LogUniform(Random& random, double low, double high) {
  return low * std::pow(high / low, random.Uniform());
}

}  // namespace

DiagnosisCase SmallCase(uint64_t seed, bool extremes) {
  Random random(StreamKey(seed));
  const bool stiff = random.Bernoulli(0.5);
  const auto leak = [&]() -> double {
    if (extremes && random.Bernoulli(0.25)) return random.Bernoulli(0.08);
    return stiff ? LogUniform(random, 1e-5, 0.02) : LogUniform(random, 0.01, 0.6);
  };
  const auto strength = [&]() -> double {
    if (extremes && random.Bernoulli(0.25)) return random.Bernoulli(0.8);
    return stiff && random.Bernoulli(0.5) ? 1 - LogUniform(random, 1e-4, 0.1) : random.Uniform();
  };

  DiagnosisCase result;
  Network& network = result.network;
  network.causes.resize(1 + random.Below(11));
  network.features.resize(1 + random.Below(14));
  std::vector<CauseId> order(network.causes.size());
  std::iota(order.begin(), order.end(), 0);
  random.Shuffle(std::span(order));
  const double depth = random.Bernoulli(0.3) ? 0 : 0.5 * random.Uniform();
  const double density = 0.1 + 0.5 * random.Uniform();
  std::vector<Evidence> evidence;
  for (size_t i = 0; i < order.size(); ++i) {
    network.causes[order[i]].value = leak();
    for (size_t j = 0; j < i; ++j) {
      if (!random.Bernoulli(depth)) continue;
      network.edges.push_back({order[j], NodeId::Cause(order[i]), strength()});
    }
    if (!random.Bernoulli(0.08)) continue;
    evidence.push_back(
        {NodeId::Cause(order[i]), random.Bernoulli(0.5) ? State::kPresent : State::kAbsent});
  }
  std::vector<FeatureId> present;
  for (FeatureId feature = 0; feature < network.features.size(); ++feature) {
    network.features[feature].value = leak();
    for (const CauseId cause : order) {
      if (random.Bernoulli(density))
        network.edges.push_back({cause, NodeId::Feature(feature), strength()});
    }
    const double kind = random.Uniform();
    if (kind < 0.4) {
      present.push_back(feature);
    } else if (kind < 0.7) {
      evidence.push_back(
          {NodeId::Feature(feature), kind < 0.5 ? State::kAbsent : State::kUnobserved});
    }
  }
  const State unlisted = random.Bernoulli(0.5) ? State::kAbsent : State::kUnobserved;
  result.rows.Add(Row{.features = present, .evidence = evidence, .unlisted = unlisted});
  return result;
}

Network FaultGraph(const FaultGraphShape& shape, uint64_t seed) {
  Random random(StreamKey(seed));
  Network network;
  std::vector<size_t> starts = {0};
  for (const size_t size : shape.layers) starts.push_back(starts.back() + size);
  const auto connect = [&](NodeId child, size_t layer, size_t parents) {
    std::set<CauseId> chosen;
    for (size_t i = 0; i < parents; ++i) {
      const size_t end = random.Bernoulli(0.1) ? starts.back() : starts[layer + 1];
      chosen.insert(starts[layer] + random.Below(end - starts[layer]));
    }
    for (const CauseId parent : chosen) {
      const bool sure = child.hidden() && random.Bernoulli(1.0 / 3);
      network.edges.push_back(
          {parent, child,
           sure ? 1 - LogUniform(random, 1e-3, 0.05) : 0.05 + 0.85 * random.Uniform()});
    }
  };
  // Large graphs have as many causes on as small ones.
  const double rarity = std::min(1.0, 150.0 / static_cast<double>(starts.back()));
  for (size_t layer = 0; layer < shape.layers.size(); ++layer) {
    for (size_t cause = starts[layer]; cause < starts[layer + 1]; ++cause) {
      network.causes.push_back({rarity * LogUniform(random, 1e-4, 0.02)});
      if (layer + 1 < shape.layers.size())
        connect(NodeId::Cause(cause), layer + 1, 1 + random.Below(3));
    }
  }
  for (FeatureId feature = 0; feature < shape.findings; ++feature) {
    network.features.push_back({rarity * LogUniform(random, 1e-4, 0.01)});
    connect(NodeId::Feature(feature), 0, 1 + random.Below(2 * shape.parents_per_finding - 1));
  }
  return network;
}

void AddIncident(const Network& network, size_t present, State unlisted, Random& random,
                 RowBatch& rows) {
  std::set<FeatureId> found;
  while (found.size() < present) {
    if (random.Bernoulli(0.2)) {
      found.insert(random.Below(network.features.size()));
      continue;
    }
    // A fault and what it sets off, unless that is too much.
    std::vector<CauseId> faults = {static_cast<CauseId>(random.Below(network.causes.size()))};
    std::set<FeatureId> more = found;
    for (size_t next = 0; next < faults.size() && more.size() <= present; ++next) {
      for (const Network::Edge& edge : network.edges) {
        if (edge.parent != faults[next] || !random.Bernoulli(*edge.value)) continue;
        if (!edge.child.hidden()) {
          more.insert(edge.child.index);
        } else if (std::ranges::find(faults, edge.child.index) == faults.end()) {
          faults.push_back(edge.child.index);
        }
      }
    }
    if (more.size() <= present) found = more;
  }
  const std::vector<FeatureId> features(found.begin(), found.end());
  rows.Add(Row{.features = features, .unlisted = unlisted});
}

Posterior Diagnosed::Infer(RowSpan row, const InferOptions& options) const {
  return diagnosis_.Infer(row, options, {}).value().front();
}

RowScore Diagnosed::Score(RowSpan row, const ScoreOptions& options) const {
  return diagnosis_.Score(row, std::nullopt, options, {}).value().rows.front();
}

std::vector<double> Diagnosed::Dense(const Posterior& posterior) const {
  std::vector<double> dense(graph_.num_causes());
  for (size_t i = 0; i < posterior.causes.size(); ++i) {
    dense[posterior.causes[i]] = posterior.probabilities[i];
  }
  return dense;
}

double LargestDifference(std::span<const double> a, std::span<const double> b) {
  double largest = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const double difference = std::fabs(a[i] - b[i]);
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace beliefnet::reference
