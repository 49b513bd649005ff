#include "core/noisy_or/editing.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/base/random.h"
#include "core/base/status_macros.h"

namespace beliefnet::noisy_or {
namespace {

// What starting values are worth, in rows for leaks and in activations for a cause's edges.
constexpr double kGivenLeakMass = 200;
constexpr double kGivenCauseMass = 20;
constexpr double kGuessedCauseMass = 1;

// Where training starts values that are unset. Edges vary so that twin causes part ways.
constexpr double kStartingFeatureEdge = 0.025;
constexpr double kStartingCauseEdge = 0.1;
constexpr double kStartingSpread = 0.22;
constexpr double kStartingFeatureLeak = 0.005;
constexpr double kStartingCauseLeak = 0.02;

// EM takes long to come down from the weight that stands for a probability of 1.
constexpr double kMaxStartingWeight = 7;

constexpr double kStartingSeedWeight = 0.4;
constexpr double kLeastSeedWeight = 0.1;
constexpr double kLeastSeededLeak = 0.001;

double StartingWeight(double probability, bool locked) {
  return std::min(WeightOf(probability), locked ? kMaxWeight : kMaxStartingWeight);
}

void SetLeak(NodeId node, double probability, bool locked, TrainingState& state) {
  state.parameters.SetLeak(node, StartingWeight(probability, locked), locked);
  state.given.Set(kLeakParent, node, {probability, locked});
  if (locked && node.hidden()) state.kept[node.index] = 1;
}

void SetEdge(const Network::Edge& edge, double probability, TrainingState& state) {
  state.parameters.SetEdge(edge.parent, edge.child, StartingWeight(probability, edge.locked),
                           edge.locked);
  state.given.Set(edge.parent, edge.child, {probability, edge.locked});
  float& mass = state.memory.cause_mass[edge.parent];
  if (edge.value) mass = std::max<float>(mass, kGivenCauseMass);
  if (!edge.locked) return;
  state.kept[edge.parent] = 1;
  if (edge.child.hidden()) state.kept[edge.child.index] = 1;
}

void ImportNode(NodeId id, const Network::Node& node, const Graph& graph, TrainingState& state) {
  const bool root = id.hidden() && graph.parents(id.index).empty();
  SetLeak(id, node.value.value_or(root ? kDefaultRootPrior : kDefaultLeak), node.locked, state);
  if (!node.value && !node.locked) {
    state.parameters.SetLeak(id, id.hidden() ? kStartingCauseLeak : kStartingFeatureLeak);
  }
}

// The probability of a leak or an edge as queries see it now.
double Current(CauseId parent, NodeId child, const TrainingState& state) {
  if (const GivenValues::Value* given = state.given.Find(parent, child)) return given->probability;
  if (parent == kLeakParent) return ProbabilityOf(state.parameters.Leak(child));
  const Parameters::Edge* edge = state.parameters.FindEdge(parent, child);
  return edge == nullptr ? kDefaultEdgeProbability : ProbabilityOf(state.parameters.Weight(*edge));
}

void RemoveEdge(CauseId parent, NodeId child, TrainingState& state) {
  state.parameters.RemoveEdge(parent, child);
  state.given.Erase(parent, child);
  if (state.IsSeed(parent, child)) std::erase(state.seeds[parent], child.index);
}

absl::Status CheckEdit(const NetworkEdit& edit) {
  for (const auto& [node, to] : edit.set_nodes) RETURN_IF_ERROR(CheckLeak(node, to.value));
  return CheckProbabilities({.edges = edit.set_edges});
}

}  // namespace

absl::StatusOr<TrainingState> StateFromNetwork(const Network& network, uint64_t seed) {
  ASSIGN_OR_RETURN(const Graph graph, Graph::FromNetwork(network));
  TrainingState state{.seed = seed, .parameters = Parameters(graph)};
  state.memory.leak_mass = kGivenLeakMass;
  state.memory.cause_mass.assign(graph.num_causes(), kGuessedCauseMass);
  state.kept.assign(graph.num_causes(), 0);
  state.parameters.ForEachNode([&](NodeId id) {
    ImportNode(id, (id.hidden() ? network.causes : network.features)[id.index], graph, state);
  });
  for (const Network::Edge& edge : network.edges) {
    SetEdge(edge, edge.value.value_or(kDefaultEdgeProbability), state);
    if (edge.value || edge.locked) continue;
    Random random(StreamKey(seed, edge.parent, KeyOf(edge.child)));
    const double typical = edge.child.hidden() ? kStartingCauseEdge : kStartingFeatureEdge;
    const double spread =
        kStartingSpread * std::log1p(graph.parents(graph.Index(edge.child)).size());
    state.parameters.SetEdge(edge.parent, edge.child, typical * std::exp(spread * random.Normal()));
  }
  return state;
}

absl::Status ApplyEdit(const NetworkEdit& edit, TrainingState& state) {
  RETURN_IF_ERROR(CheckEdit(edit));
  for (size_t i = 0; i < edit.added_causes; ++i) {
    const CauseId cause = state.AddCause(1);
    SetLeak(NodeId::Cause(cause), kDefaultRootPrior, false, state);
    state.kept[cause] = 1;
  }
  for (const Network::Edge& edge : edit.removed_edges) RemoveEdge(edge.parent, edge.child, state);
  for (const auto& [node, to] : edit.set_nodes) {
    SetLeak(node, to.value.value_or(Current(kLeakParent, node, state)), to.locked, state);
  }
  for (const Network::Edge& edge : edit.set_edges) {
    SetEdge(edge, edge.value.value_or(Current(edge.parent, edge.child, state)), state);
  }
  for (const CauseId cause : edit.kept_causes) state.kept[cause] = 1;
  if (!edit.set_edges.empty()) state.parameters.RaiseLayers();
  return absl::OkStatus();
}

void AdmitFeatures(std::span<const FeatureId> features, TrainingState& state) {
  Parameters& parameters = state.parameters;
  for (const FeatureId feature : features) {
    const NodeId node = NodeId::Feature(feature);
    if (!parameters.Has(node)) {
      parameters.AddFeature();
    } else if (!state.window.empty()) {
      state.admitted_at.resize(parameters.num_features());
      state.admitted_at[feature] = state.window.size();
    }
    while (!parameters.parents(node).empty()) {
      RemoveEdge(parameters.parents(node).back().parent, node, state);
    }
    state.given.Erase(kLeakParent, node);
    parameters.SetLeak(node, 1 / (state.memory.leak_mass + kGivenLeakMass + state.memory.rows));
  }
}

void PlantSeeds(std::vector<std::vector<FeatureId>> seeds, TrainingState& state) {
  for (CauseId cause = 0; cause < seeds.size(); ++cause) {
    std::vector<FeatureId>& features = seeds[cause];
    std::ranges::sort(features);
    features.erase(std::unique(features.begin(), features.end()), features.end());
    state.kept[cause] = 1;
    for (const FeatureId feature : features) {
      state.parameters.SetEdge(cause, NodeId::Feature(feature), kStartingSeedWeight);
    }
    state.parameters.SetLeak(NodeId::Cause(cause), WeightOf(kDefaultRootPrior));
    state.memory.cause_mass[cause] = kGivenCauseMass;
  }
  state.seeds = std::move(seeds);
}

void HoldSeeds(TrainingState& state) {
  Parameters& parameters = state.parameters;
  for (CauseId cause = 0; cause < state.seeds.size(); ++cause) {
    const NodeId node = NodeId::Cause(cause);
    if (state.seeds[cause].empty()) continue;
    if (!parameters.leak_locked(node) && parameters.Leak(node) < kLeastSeededLeak) {
      parameters.SetLeak(node, kLeastSeededLeak);
    }
    for (const FeatureId feature : state.seeds[cause]) {
      const Parameters::Edge* edge = parameters.FindEdge(cause, NodeId::Feature(feature));
      if (edge == nullptr || (!edge->locked() && parameters.Weight(*edge) < kLeastSeedWeight)) {
        parameters.SetEdge(cause, NodeId::Feature(feature), kLeastSeedWeight);
      }
    }
  }
}

}  // namespace beliefnet::noisy_or
