#include "tests/reference/planted_noisy_or.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/base/random.h"

namespace beliefnet::reference {
namespace {

constexpr double kStrongShare = 0.7;

// The edges into one layer, whose nodes are `first_child` and those after it.
void ConnectLayers(NodeId first_child, size_t children, CauseId first_parent, size_t parents,
                   size_t degree, double children_per_parent, Random& random, Network& network) {
  degree = std::min(degree, parents);
  const double mean = children_per_parent * parents / children;
  for (uint32_t child = 0; child < children; ++child) {
    const size_t home = child * parents / children;
    std::set<size_t> chosen = {home};
    while (chosen.size() < degree) chosen.insert((home + random.Below(8 * degree)) % parents);
    for (const size_t parent : chosen) {
      const double share = parent == home ? kStrongShare : (1 - kStrongShare) / (degree - 1);
      network.edges.push_back({static_cast<CauseId>(first_parent + parent),
                               {first_child.role, first_child.index + child},
                               std::min(mean * share * (0.5 + random.Uniform()), 0.9)});
    }
  }
}

// Turns on each node with its leak, skipping from one candidate to the next.
void DrawLeaks(const std::vector<Network::Node>& nodes, double highest, Role role, Random& random,
               std::vector<NodeId>& on) {
  const auto skip = [&] { return std::floor(std::log(random.Uniform()) / std::log1p(-highest)); };
  for (double i = skip(); highest > 0 && i < nodes.size(); i += 1 + skip()) {
    const auto index = static_cast<uint32_t>(i);
    if (random.Bernoulli(*nodes[index].value / highest)) on.push_back({role, index});
  }
}

double HighestLeak(const std::vector<Network::Node>& nodes) {
  double highest = 0;
  for (const Network::Node& node : nodes) highest = std::max(highest, *node.value);
  return highest;
}

template <typename ScheduleAt>
void Steps(Learner& learner, RowSpan rows, const WorkContext& work, ScheduleAt schedule_at) {
  const std::unique_ptr<Statistics> statistics = learner.NewStatistics();
  for (size_t done = 0, size = 0; done < rows.size(); done += size) {
    size = std::min(learner.step_rows(), rows.size() - done);
    statistics->Clear();
    learner.Expect(rows.subspan(done, size), 0, work, *statistics);
    learner.Maximize(*statistics, schedule_at(static_cast<double>(done) / rows.size()), work);
  }
}

std::vector<std::map<FeatureId, double>> UnitVectors(const Network& network) {
  std::vector<std::map<FeatureId, double>> vectors(network.causes.size());
  for (const Network::Edge& edge : network.edges) {
    if (!edge.child.hidden()) vectors[edge.parent][edge.child.index] = *edge.value;
  }
  for (auto& vector : vectors) {
    double squares = 0;
    for (const auto& [feature, value] : vector) squares += value * value;
    for (auto& [feature, value] : vector) value /= std::sqrt(squares);
  }
  return vectors;
}

}  // namespace

Network PlantedPatterns(size_t num_features, const std::vector<std::vector<FeatureId>>& patterns,
                        double prior, double probability, double leak) {
  Network network{.features = std::vector<Network::Node>(num_features, {leak}),
                  .causes = std::vector<Network::Node>(patterns.size(), {prior})};
  for (CauseId cause = 0; cause < patterns.size(); ++cause) {
    for (const FeatureId feature : patterns[cause]) {
      network.edges.push_back({cause, NodeId::Feature(feature), probability});
    }
  }
  return network;
}

std::vector<std::vector<FeatureId>> Runs(size_t count, size_t size, FeatureId first) {
  std::vector<std::vector<FeatureId>> runs(count, std::vector<FeatureId>(size));
  for (size_t i = 0; i < count; ++i) std::iota(runs[i].begin(), runs[i].end(), first + i * size);
  return runs;
}

std::vector<std::vector<FeatureId>> OverlappingShapes(uint64_t seed) {
  constexpr int kSizes[8][2] = {{4, 4}, {3, 5}, {5, 3}, {3, 3}, {1, 8}, {8, 1}, {2, 7}, {7, 2}};
  Random random(seed);
  std::vector<std::vector<FeatureId>> shapes;
  for (const auto& [height, width] : kSizes) {
    const int top = random.Below(9 - height);
    const int left = random.Below(9 - width);
    auto& pixels = shapes.emplace_back();
    for (int i = 0; i < height * width; ++i) {
      pixels.push_back(8 * (top + i / width) + left + i % width);
    }
  }
  return shapes;
}

Network PlantedHierarchy(const HierarchyShape& shape, uint64_t seed) {
  Random random(seed);
  Network network{.features = std::vector<Network::Node>(shape.features, {3.0 / shape.features})};
  NodeId first_child = NodeId::Feature(0);
  size_t children = shape.features;
  for (size_t layer = 0; layer < shape.layers.size(); ++layer) {
    const size_t size = shape.layers[layer];
    const CauseId first = network.causes.size();
    const double active = layer + 1 == shape.layers.size() ? shape.active_top_causes : 0.3;
    network.causes.resize(first + size, {active / size});
    ConnectLayers(first_child, children, first, size, shape.parents,
                  layer == 0 ? shape.features_per_cause : shape.causes_per_cause, random, network);
    first_child = NodeId::Cause(first);
    children = size;
  }
  return network;
}

RowBatch DrawRows(const Network& network, size_t count, uint64_t seed, bool with_causes) {
  std::vector<std::vector<Network::Edge>> children(network.causes.size());
  for (const Network::Edge& edge : network.edges) children[edge.parent].push_back(edge);
  const double highest_cause_leak = HighestLeak(network.causes);
  const double highest_feature_leak = HighestLeak(network.features);
  Random random(seed);
  RowBatch rows;
  while (rows.size() < count) {
    std::vector<NodeId> waiting;
    DrawLeaks(network.causes, highest_cause_leak, Role::kHidden, random, waiting);
    DrawLeaks(network.features, highest_feature_leak, Role::kObserved, random, waiting);
    std::set<NodeId> on;
    std::vector<FeatureId> features;
    while (!waiting.empty()) {
      const NodeId node = waiting.back();
      waiting.pop_back();
      if (!on.insert(node).second) continue;
      if (!node.hidden()) {
        features.push_back(node.index);
        continue;
      }
      for (const Network::Edge& edge : children[node.index]) {
        if (random.Bernoulli(*edge.value)) waiting.push_back(edge.child);
      }
    }
    std::vector<Evidence> evidence;
    for (CauseId cause = 0; with_causes && cause < children.size(); ++cause) {
      const NodeId node = NodeId::Cause(cause);
      evidence.push_back({node, on.contains(node) ? State::kPresent : State::kAbsent});
    }
    rows.Add(Row{.features = features, .evidence = evidence});
  }
  return rows;
}

Network WithoutValues(Network network) {
  for (Network::Node& node : network.features) node = {};
  for (Network::Node& node : network.causes) node = {};
  for (Network::Edge& edge : network.edges) edge.value.reset();
  return network;
}

void Stream(Learner& learner, RowSpan rows, const Schedule& schedule, const WorkContext& work) {
  Steps(learner, rows, work, [&](double) { return schedule; });
}

void Train(Learner& learner, RowSpan rows, int passes, const WorkContext& work) {
  for (int pass = 0; pass < passes; ++pass) {
    Steps(learner, rows, work, [&](double part) {
      return Schedule{.progress = (pass + part) / passes, .dataset_rows = rows.size()};
    });
  }
}

std::vector<Match> MatchCauses(const Network& planted, const Network& learned) {
  std::map<FeatureId, std::vector<Match>> learned_by_feature;
  CauseId cause = 0;
  for (const auto& vector : UnitVectors(learned)) {
    for (const auto& [feature, value] : vector) {
      learned_by_feature[feature].push_back({cause, value});
    }
    ++cause;
  }
  std::vector<Match> matches;
  for (const auto& vector : UnitVectors(planted)) {
    std::map<CauseId, double> cosines;
    for (const auto& [feature, value] : vector) {
      for (const Match& other : learned_by_feature[feature]) {
        cosines[other.cause] += value * other.cosine;
      }
    }
    Match& best = matches.emplace_back();
    for (const auto& [other, cosine] : cosines) {
      if (cosine > best.cosine) best = {other, cosine};
    }
  }
  return matches;
}

}  // namespace beliefnet::reference
