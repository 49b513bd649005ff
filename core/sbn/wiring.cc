#include "core/sbn/wiring.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/random.h"
#include "core/base/status_macros.h"
#include "core/data/node_error.h"
#include "core/sbn/starting_values.h"

namespace beliefnet::sbn {
namespace {

absl::Status CheckValue(const std::optional<double>& value, const char* what, NodeId node) {
  if (std::abs(value.value_or(0)) <= kMaxValue) return absl::OkStatus();
  return NodeError(absl::StrCat(what, Mention(node), " is ", *value, " but must be from ",
                                -kMaxValue, " to ", kMaxValue),
                   {node});
}

// Spreads layers from the features and the known causes along edges, up and down. A group of causes
// that touches neither has its lowest in layer 1. Conflicts are left for the caller to find.
std::vector<int64_t> SpreadLayers(std::span<const Place> places, const NetworkEdit& edit) {
  const size_t count = places.size() + edit.added_causes;
  std::vector<std::optional<int64_t>> layers(count);
  std::vector<std::vector<std::pair<CauseId, int>>> links(count);
  for (CauseId cause = 0; cause < places.size(); ++cause) layers[cause] = places[cause].layer;
  for (const Network::Edge& edge : edit.set_edges) {
    if (edge.child.hidden()) {
      links[edge.parent].emplace_back(edge.child.index, -1);
      links[edge.child.index].emplace_back(edge.parent, +1);
    } else if (!layers[edge.parent]) {
      layers[edge.parent] = 1;
    }
  }
  const auto spread = [&](std::vector<CauseId>& reached) {
    for (size_t next = 0; next < reached.size(); ++next) {
      for (const auto& [other, step] : links[reached[next]]) {
        if (layers[other]) continue;
        layers[other] = *layers[reached[next]] + step;
        reached.push_back(other);
      }
    }
  };
  std::vector<CauseId> group;
  for (CauseId cause = 0; cause < count; ++cause) {
    if (layers[cause]) group.push_back(cause);
  }
  spread(group);
  std::vector<int64_t> result;
  for (CauseId cause = 0; cause < count; ++cause) {
    if (!layers[cause]) {
      layers[cause] = 0;
      spread(group = {cause});
      int64_t lowest = 0;
      for (const CauseId member : group) lowest = std::min(lowest, *layers[member]);
      for (const CauseId member : group) *layers[member] += 1 - lowest;
    }
    result.push_back(*layers[cause]);
  }
  return result;
}

// Gives every layer a role matrix, so that entries can be told apart.
void SpellOutRoles(Parameters& parameters) {
  for (size_t layer = 0; layer <= parameters.depth(); ++layer) {
    Matrix& roles = parameters.roles[layer];
    if (!roles.empty()) continue;
    roles = Matrix(parameters.generative[layer].rows(), parameters.width(layer));
    for (size_t row = 0; row < roles.rows(); ++row) roles.FillRow(row, kFree);
  }
}

void DropRolesThatAreAllFree(Parameters& parameters) {
  for (Matrix& roles : parameters.roles) {
    const size_t free = std::ranges::count(roles.values(), kFree);
    if (free == roles.rows() * roles.columns()) roles = Matrix();
  }
}

void AddUnconnectedCauses(std::span<const uint32_t> layers, Parameters& parameters) {
  const size_t first = parameters.places.size();
  parameters.AddCauses(layers);
  for (size_t layer = 0; layer <= parameters.depth(); ++layer) {
    parameters.roles[layer].Grow(parameters.generative[layer].rows(), parameters.width(layer));
  }
  for (const Place place : std::span(parameters.places).subspan(first)) {
    parameters.roles[place.layer][0][place.unit] = kFree;
    StartCause(place, parameters);
  }
}

}  // namespace

NetworkEdit AsEdit(const Network& network) {
  NetworkEdit edit = {.added_causes = network.causes.size(), .set_edges = network.edges};
  for (FeatureId feature = 0; feature < network.features.size(); ++feature) {
    edit.set_nodes.push_back({NodeId::Feature(feature), network.features[feature]});
  }
  for (CauseId cause = 0; cause < network.causes.size(); ++cause) {
    edit.set_nodes.push_back({NodeId::Cause(cause), network.causes[cause]});
  }
  return edit;
}

absl::StatusOr<std::vector<uint32_t>> CheckEdit(std::span<const Place> places,
                                                const NetworkEdit& edit) {
  for (const NetworkEdit::NodeChange& change : edit.set_nodes) {
    RETURN_IF_ERROR(CheckValue(change.to.value, "the bias of ", change.node));
  }
  const std::vector<int64_t> layers = SpreadLayers(places, edit);
  for (const Network::Edge& edge : edit.set_edges) {
    RETURN_IF_ERROR(CheckValue(edge.value, "a weight into ", edge.child));
    const int64_t below = edge.child.hidden() ? layers[edge.child.index] : 0;
    if (layers[edge.parent] == below + 1 && (below > 0 || !edge.child.hidden())) continue;
    const NodeId parent = NodeId::Cause(edge.parent);
    return NodeError(
        absl::StrCat("a sigmoid belief network has its features in layer 0, its causes above them, "
                     "and edges "
                     "only from one layer to the next, but the edge from ",
                     Mention(parent), " to ", Mention(edge.child), " would go from layer ",
                     layers[edge.parent], " to layer ", below),
        {parent, edge.child});
  }
  return std::vector<uint32_t>(layers.begin() + places.size(), layers.end());
}

void ApplyEdit(const NetworkEdit& edit, std::span<const uint32_t> new_layers, uint64_t key,
               Parameters& parameters) {
  SpellOutRoles(parameters);
  AddUnconnectedCauses(new_layers, parameters);
  for (const NetworkEdit::NodeChange& change : edit.set_nodes) {
    const auto [layer, unit] = parameters.PlaceOf(change.node);
    if (change.to.value) parameters.generative[layer][0][unit] = *change.to.value;
    parameters.roles[layer][0][unit] = change.to.locked ? kLocked : kFree;
  }
  for (const Network::Edge& edge : edit.removed_edges) {
    const Place parent = parameters.places[edge.parent];
    const auto [layer, unit] = parameters.PlaceOf(edge.child);
    if (parent.layer != layer + 1) continue;
    parameters.generative[layer][1 + parent.unit][unit] = 0;
    parameters.roles[layer][1 + parent.unit][unit] = kAbsent;
  }
  Random random(key);
  for (const Network::Edge& edge : edit.set_edges) {
    const size_t row = 1 + parameters.places[edge.parent].unit;
    const auto [layer, unit] = parameters.PlaceOf(edge.child);
    float& weight = parameters.generative[layer][row][unit];
    float& role = parameters.roles[layer][row][unit];
    if (edge.value) {
      weight = *edge.value;
    } else if (role == kAbsent) {
      weight = StartingWeight(random);
    }
    role = edge.locked ? kLocked : kFree;
  }
  DropRolesThatAreAllFree(parameters);
}

Network NodesOf(const Parameters& parameters) {
  const auto node = [&](Place place) {
    return Network::Node{parameters.generative[place.layer][0][place.unit],
                         parameters.Role(place.layer, 0, place.unit) == kLocked};
  };
  Network network;
  for (FeatureId feature = 0; feature < parameters.num_features(); ++feature) {
    network.features.push_back(node({0, feature}));
  }
  for (const Place place : parameters.places) network.causes.push_back(node(place));
  return network;
}

std::vector<Network::Edge> EdgesOf(const Parameters& parameters) {
  std::vector<Network::Edge> edges;
  for (CauseId cause = 0; cause < parameters.places.size(); ++cause) {
    const Place place = parameters.places[cause];
    const size_t below = place.layer - 1;
    for (size_t child = 0; child < parameters.width(below); ++child) {
      const float role = parameters.Role(below, 1 + place.unit, child);
      if (role == kAbsent) continue;
      edges.push_back({cause, parameters.NodeAt(below, child),
                       parameters.generative[below][1 + place.unit][child], role == kLocked});
    }
  }
  return edges;
}

}  // namespace beliefnet::sbn
