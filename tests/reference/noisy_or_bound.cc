#include "tests/reference/noisy_or_bound.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace beliefnet::reference {
namespace {

constexpr double kLeastShare = 1e-30;
constexpr double kLeastWeight = 1e-5;

double F(double a) { return std::log(-std::expm1(-a)); }
double FSlope(double a) { return 1 / std::expm1(a); }
double XLogX(double x) { return x > 0 ? x * std::log(x) : 0; }

}  // namespace

NoisyOrWeights::NoisyOrWeights(const Network& network) : causes(network.causes.size()) {
  for (const auto& nodes : {network.causes, network.features}) {
    for (const Network::Node& node : nodes) leaks.push_back(-std::log1p(-*node.value));
  }
  parents.resize(leaks.size());
  for (const Network::Edge& edge : network.edges) {
    parents[edge.child.index + (edge.child.hidden() ? 0 : causes)].push_back(
        {edge.parent, -std::log1p(-*edge.value)});
  }
  heights.resize(leaks.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t node = 0; node < parents.size(); ++node) {
      for (const Edge& edge : parents[node]) {
        changed |= heights[edge.parent] <= heights[node];
        heights[edge.parent] = std::max(heights[edge.parent], heights[node] + 1);
      }
    }
  }
  SumOutgoing();
}

void NoisyOrWeights::SumOutgoing() {
  outgoing.assign(causes, 0);
  for (const std::vector<Edge>& edges : parents) {
    for (const Edge& edge : edges) outgoing[edge.parent] += edge.weight;
  }
}

NoisyOrBound::NoisyOrBound(const NoisyOrWeights& weights, const Row& row, bool full,
                           double starting_q)
    : weights_(weights) {
  std::unordered_map<size_t, size_t> places;
  const auto include = [&](size_t index, double q) {
    if (places.emplace(index, 0).second) nodes.push_back({.index = index, .q = q});
  };
  for (const FeatureId feature : row.features) include(weights.causes + feature, 1);
  for (size_t cause = 0; full && cause < weights.causes; ++cause) include(cause, starting_q);
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const auto& edge : weights.parents[nodes[i].index]) include(edge.parent, starting_q);
  }
  std::ranges::stable_sort(nodes, {},
                           [&](const Node& node) { return weights.heights[node.index]; });
  for (size_t i = 0; i < nodes.size(); ++i) places[nodes[i].index] = i;

  for (size_t i = 0; i < nodes.size(); ++i) {
    Node& node = nodes[i];
    double total = 0;
    for (const auto& edge : weights.parents[node.index]) total += edge.weight;
    for (const auto& edge : weights.parents[node.index]) {
      nodes[places[edge.parent]].children.emplace_back(i, node.parents.size());
      node.parents.push_back(places[edge.parent]);
      node.shares.push_back(edge.weight / total);
    }
    Refresh(node);
  }
}

void NoisyOrBound::Refresh(Node& node) {
  const double leak = weights_.leaks[node.index];
  const double f_leak = F(leak);
  node.gains.resize(node.shares.size());
  for (size_t k = 0; k < node.shares.size(); ++k) {
    const double weight = weights_.parents[node.index][k].weight;
    node.gains[k] = node.shares[k] * (F(leak + weight / node.shares[k]) - f_leak);
  }
}

double NoisyOrBound::Value() const {
  std::vector<double> q(weights_.leaks.size());
  for (const Node& node : nodes) q[node.index] = node.q;
  double value = 0;
  for (size_t i = 0; i < q.size(); ++i) {
    double activation = weights_.leaks[i];
    for (const auto& edge : weights_.parents[i]) activation += q[edge.parent] * edge.weight;
    value -= (1 - q[i]) * activation + XLogX(q[i]) + XLogX(1 - q[i]);
  }
  for (const Node& node : nodes) {
    const double leak = weights_.leaks[node.index];
    value += node.q * F(leak);
    for (size_t k = 0; k < node.shares.size(); ++k) {
      const auto [parent, weight] = weights_.parents[node.index][k];
      value += node.q * q[parent] * node.shares[k] * (F(leak + weight / node.shares[k]) - F(leak));
    }
  }
  return value;
}

void NoisyOrBound::UpdateQ(Node& node) {
  if (node.index >= weights_.causes) return;
  const double leak = weights_.leaks[node.index];
  double logit = leak + F(leak) - weights_.outgoing[node.index];
  for (size_t k = 0; k < node.parents.size(); ++k) {
    logit += nodes[node.parents[k]].q * (weights_.parents[node.index][k].weight + node.gains[k]);
  }
  for (const auto& [place, k] : node.children) {
    const Node& child = nodes[place];
    logit += child.q * (child.gains[k] + weights_.parents[child.index][k].weight);
  }
  node.q = 1 / (1 + std::exp(-logit));
}

void NoisyOrBound::UpdateShares(Node& node) {
  const double leak = weights_.leaks[node.index];
  double total = 0;
  for (size_t k = 0; k < node.shares.size(); ++k) {
    const double weight = weights_.parents[node.index][k].weight;
    const double pull = node.gains[k] - weight * FSlope(leak + weight / node.shares[k]);
    node.shares[k] = std::max(nodes[node.parents[k]].q * pull, kLeastShare);
    total += node.shares[k];
  }
  for (double& share : node.shares) share /= total;
  Refresh(node);
}

void NoisyOrBound::Run(int rounds, int node_sweeps, int share_updates) {
  for (int round = 0; round < rounds; ++round) {
    for (int sweep = 0; sweep < node_sweeps; ++sweep) {
      for (Node& node : nodes) UpdateQ(node);
    }
    for (int update = 0; update < share_updates; ++update) {
      for (Node& node : nodes) UpdateShares(node);
    }
  }
}

void NoisyOrBound::AddGradient(NoisyOrWeights& gradient) const {
  for (const Node& node : nodes) {
    const double leak = weights_.leaks[node.index];
    double leak_slope = 1 + FSlope(leak);
    for (size_t k = 0; k < node.shares.size(); ++k) {
      const double q = nodes[node.parents[k]].q;
      const double slope = FSlope(leak + weights_.parents[node.index][k].weight / node.shares[k]);
      gradient.parents[node.index][k].weight += q * node.q * (1 + slope);
      leak_slope += q * node.shares[k] * (slope - FSlope(leak));
    }
    gradient.leaks[node.index] += node.q * leak_slope;
    if (node.index < weights_.causes) gradient.outgoing[node.index] += node.q;
  }
}

NoisyOrWeights MeanGradient(const NoisyOrWeights& weights, RowSpan rows, int rounds,
                            int node_sweeps, int share_updates, Start start) {
  NoisyOrWeights gradient = weights;
  std::ranges::fill(gradient.leaks, 0);
  std::ranges::fill(gradient.outgoing, 0);
  for (auto& edges : gradient.parents) {
    for (auto& edge : edges) edge.weight = 0;
  }
  for (size_t row = 0; row < rows.size(); ++row) {
    NoisyOrBound bound(weights, rows[row], false, start(rows[row]));
    bound.Run(rounds, node_sweeps, share_updates);
    bound.AddGradient(gradient);
  }
  const double count = rows.size();
  for (double& leak : gradient.leaks) leak = leak / count - 1;
  for (auto& edges : gradient.parents) {
    for (auto& edge : edges) edge.weight = (edge.weight - gradient.outgoing[edge.parent]) / count;
  }
  return gradient;
}

void PaperStep(RowSpan rows, double learning_rate, double edge_preconditioner,
               NoisyOrWeights& weights, Start start) {
  const NoisyOrWeights gradient = MeanGradient(weights, rows, 10, 10, 10, start);
  for (size_t i = 0; i < weights.leaks.size(); ++i) {
    weights.leaks[i] = std::max(weights.leaks[i] + learning_rate * gradient.leaks[i], kLeastWeight);
    for (size_t k = 0; k < weights.parents[i].size(); ++k) {
      double& weight = weights.parents[i][k].weight;
      weight += learning_rate * edge_preconditioner * gradient.parents[i][k].weight;
      weight = std::max(weight, kLeastWeight);
    }
  }
  weights.SumOutgoing();
}

}  // namespace beliefnet::reference
