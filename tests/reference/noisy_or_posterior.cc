#include "tests/reference/noisy_or_posterior.h"

#include <cmath>
#include <utility>

#include "core/base/random.h"

namespace beliefnet::reference {
namespace {

// A network and a row with one numbering of the nodes: causes, then features.
struct Flat {
  Flat(const Network& network, const Row& row) : causes(network.causes.size()) {
    for (const Network::Node& node : network.causes) leaks.push_back(*node.value);
    for (const Network::Node& node : network.features) leaks.push_back(*node.value);
    states.assign(causes, State::kUnobserved);
    states.resize(leaks.size(), row.unlisted);
    for (const FeatureId feature : row.features) states[causes + feature] = State::kPresent;
    for (const Evidence& evidence : row.evidence) states[Index(evidence.node)] = evidence.state;
  }

  size_t Index(NodeId node) const { return node.hidden() ? node.index : causes + node.index; }

  size_t causes;
  std::vector<double> leaks;
  std::vector<State> states;
};

// A state of the causes, with -log P(off given parents) for every node.
struct Replica {
  std::vector<bool> on;
  std::vector<double> inputs;
};

class Tempering {
 public:
  Tempering(const Network& network, const Row& row) : flat_(network, row), children_(flat_.causes) {
    for (const Network::Edge& edge : network.edges) {
      children_[edge.parent].emplace_back(flat_.Index(edge.child), -std::log1p(-*edge.value));
    }
  }

  Replica AllOff() const {
    Replica replica = {std::vector<bool>(flat_.causes), {}};
    for (const double leak : flat_.leaks) replica.inputs.push_back(-std::log1p(-leak));
    return replica;
  }

  double LogJoint(const Replica& replica) const {
    double sum = 0;
    for (size_t node = 0; node < flat_.leaks.size(); ++node) {
      sum += Term(replica, node, replica.inputs[node]);
    }
    return sum;
  }

  // Returns the probability that the cause is on.
  double Update(Replica& replica, size_t cause, double beta, Random& random) const {
    const double sign = replica.on[cause] ? -1 : 1;
    double gain = sign * std::log(std::expm1(replica.inputs[cause]));
    for (const auto& [child, weight] : children_[cause]) {
      const double input = replica.inputs[child];
      gain += Term(replica, child, input + sign * weight) - Term(replica, child, input);
    }
    if (random.Bernoulli(1 / (1 + std::exp(-beta * gain)))) {
      replica.on[cause] = !replica.on[cause];
      for (const auto& [child, weight] : children_[cause]) replica.inputs[child] += sign * weight;
    }
    return 1 / (1 + std::exp(-beta * sign * gain));
  }

 private:
  double Term(const Replica& replica, size_t node, double input) const {
    const bool hidden = node < flat_.causes;
    if (!hidden && flat_.states[node] == State::kUnobserved) return 0;
    const bool on = hidden ? replica.on[node] : flat_.states[node] == State::kPresent;
    return on ? std::log(-std::expm1(-input)) : -input;
  }

  Flat flat_;
  std::vector<std::vector<std::pair<size_t, double>>> children_;
};

}  // namespace

EnumeratedPosterior EnumerateNoisyOr(const Network& network, const Row& row) {
  const Flat flat(network, row);
  const size_t features = network.features.size();
  EnumeratedPosterior result = {0, std::vector<double>(flat.causes), std::vector<double>(features),
                                std::vector<double>(features),
                                std::vector<double>(network.edges.size())};
  double total = 0;
  for (uint64_t state = 0; state < uint64_t{1} << flat.causes; ++state) {
    const auto is_on = [&](size_t cause) { return (state >> cause & 1) != 0; };
    std::vector<double> unfired(flat.leaks.size(), 1);
    for (const Network::Edge& edge : network.edges) {
      if (is_on(edge.parent)) unfired[flat.Index(edge.child)] *= 1 - *edge.value;
    }
    const auto off = [&](size_t node) { return unfired[node] * (1 - flat.leaks[node]); };
    const auto on = [&](size_t node) {
      return 1 - unfired[node] + unfired[node] * flat.leaks[node];
    };

    double joint = 1;
    for (size_t node = 0; node < flat.leaks.size(); ++node) {
      State value = flat.states[node];
      if (node < flat.causes) {
        value = is_on(node) ? State::kPresent : State::kAbsent;
        if (flat.states[node] != State::kUnobserved && flat.states[node] != value) joint = 0;
      }
      if (value != State::kUnobserved) joint *= value == State::kPresent ? on(node) : off(node);
    }
    if (joint == 0) continue;

    total += joint;
    for (size_t cause = 0; cause < flat.causes; ++cause)
      result.causes[cause] += joint * is_on(cause);
    for (size_t feature = 0; feature < features; ++feature) {
      const size_t node = flat.causes + feature;
      result.predictions[feature] += joint * on(node);
      if (flat.states[node] != State::kPresent) continue;
      result.unexplained[feature] += joint * unfired[node] * flat.leaks[node] / on(node);
    }
    for (size_t i = 0; i < network.edges.size(); ++i) {
      const Network::Edge& edge = network.edges[i];
      const size_t child = flat.Index(edge.child);
      if (edge.child.hidden() || flat.states[child] != State::kPresent || !is_on(edge.parent))
        continue;
      result.fired[i] += joint * *edge.value / on(child);
    }
  }
  if (total == 0) return {.log_evidence = std::log(total)};
  result.log_evidence = std::log(total);
  for (auto* values : {&result.causes, &result.predictions, &result.unexplained, &result.fired}) {
    for (double& value : *values) value /= total;
  }
  return result;
}

std::vector<double> TemperNoisyOr(const Network& network, const Row& row, int sweeps,
                                  uint64_t seed) {
  constexpr int kLevels = 10;
  const auto beta = [](int level) { return std::pow(0.89, level); };
  const Tempering tempering(network, row);
  Random random(seed);
  std::vector<Replica> replicas(kLevels, tempering.AllOff());
  std::vector<double> posteriors(network.causes.size());
  for (int sweep = -sweeps / 10; sweep < sweeps; ++sweep) {
    for (int level = 0; level < kLevels; ++level) {
      for (size_t cause = 0; cause < posteriors.size(); ++cause) {
        const double on = tempering.Update(replicas[level], cause, beta(level), random);
        if (level == 0 && sweep >= 0) posteriors[cause] += on / sweeps;
      }
    }
    for (int level = sweep & 1; level + 1 < kLevels; level += 2) {
      const double gap =
          tempering.LogJoint(replicas[level + 1]) - tempering.LogJoint(replicas[level]);
      if (random.Bernoulli(std::exp((beta(level) - beta(level + 1)) * gap))) {
        std::swap(replicas[level], replicas[level + 1]);
      }
    }
  }
  return posteriors;
}

}  // namespace beliefnet::reference
