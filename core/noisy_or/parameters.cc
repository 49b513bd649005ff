#include "core/noisy_or/parameters.h"

#include <cmath>
#include <utility>

namespace beliefnet::noisy_or {
namespace {

constexpr float kMinScale = 1e-12f;
// Far above any weight that training gives, and low enough that sums of weights are finite.
constexpr float kMaxStoredWeight = 1e12f;

float InRange(double weight) { return std::clamp<double>(weight, kMinWeight, kMaxWeight); }

template <typename Edges>
auto LowerBound(Edges& edges, CauseId parent) {
  return std::ranges::lower_bound(edges, parent, {}, &Parameters::Edge::parent);
}

bool IsScale(float scale) { return scale >= kMinScale && scale <= 1; }
bool IsStoredValue(double value, float scale) {
  return std::abs(value < 0 ? value : value * scale) <= kMaxStoredWeight;
}

}  // namespace

Parameters::Parameters(const Graph& graph) {
  nodes_[0].reserve(graph.num_features());
  nodes_[1].reserve(graph.num_causes());
  for (CauseId cause = 0; cause < graph.num_causes(); ++cause) AddCause(graph.layer(cause));
  for (size_t feature = 0; feature < graph.num_features(); ++feature) AddFeature();
  for (uint32_t node = 0; node < graph.num_nodes(); ++node) {
    const NodeId id = graph.Id(node);
    SetLeak(id, graph.leak(node));
    at(id).parents.reserve(graph.parents(node).size());
    for (const Graph::Link& parent : graph.parents(node)) {
      at(id).parents.push_back({parent.node, InRange(parent.weight)});
      outgoing_[parent.node].free += InRange(parent.weight);
    }
  }
  num_edges_ = graph.num_edges();
}

uint64_t Parameters::bytes() const {
  return (num_features() + num_causes()) * sizeof(Node) + num_edges_ * sizeof(Edge) +
         num_causes() * (sizeof(Sum) + sizeof(float) + sizeof(uint32_t));
}

const Parameters::Edge* Parameters::FindEdge(CauseId parent, NodeId child) const {
  const auto& edges = at(child).parents;
  const auto edge = LowerBound(edges, parent);
  return edge != edges.end() && edge->parent == parent ? &*edge : nullptr;
}

double Parameters::LeakSum(Role role) const {
  const bool hidden = role == Role::kHidden;
  return leak_sums_[hidden].Total(leak_scale_) +
         static_cast<double>(free_leaks_[hidden]) * leak_floor_;
}

void Parameters::AddFeature() {
  nodes_[0].emplace_back();
  ++free_leaks_[0];
}

CauseId Parameters::AddCause(uint32_t layer) {
  nodes_[1].emplace_back();
  ++free_leaks_[1];
  scales_.push_back(1);
  outgoing_.emplace_back();
  layers_.push_back(layer);
  top_layer_ = std::max(top_layer_, layer);
  return num_causes() - 1;
}

void Parameters::SetLeak(NodeId node, double weight, bool locked) {
  float& value = at(node).leak;
  leak_sums_[node.hidden()].Add(value, -1);
  free_leaks_[node.hidden()] += static_cast<int>(value < 0) - static_cast<int>(locked);
  value = locked ? -InRange(weight) : std::max(InRange(weight) - leak_floor_, 0.0f) / leak_scale_;
  leak_sums_[node.hidden()].Add(value, 1);
}

void Parameters::SetEdge(CauseId parent, NodeId child, double weight, bool locked) {
  auto& edges = at(child).parents;
  auto edge = LowerBound(edges, parent);
  if (edge == edges.end() || edge->parent != parent) {
    edge = edges.insert(edge, Edge{parent, 0});
    ++num_edges_;
  }
  outgoing_[parent].Add(edge->value, -1);
  edge->value = locked ? -InRange(weight) : InRange(weight) / scales_[parent];
  outgoing_[parent].Add(edge->value, 1);
}

void Parameters::RemoveEdge(CauseId parent, NodeId child) {
  auto& edges = at(child).parents;
  const auto edge = LowerBound(edges, parent);
  if (edge == edges.end() || edge->parent != parent) return;
  outgoing_[parent].Add(edge->value, -1);
  edges.erase(edge);
  --num_edges_;
}

void Parameters::RaiseLayers() {
  const Graph graph = ToGraph(*this);
  for (auto cause = graph.order().rbegin(); cause != graph.order().rend(); ++cause) {
    top_layer_ = std::max(top_layer_, layers_[*cause]);
    for (const Graph::Link& parent : graph.parents(*cause)) {
      layers_[parent.node] = std::max(layers_[parent.node], layers_[*cause] + 1);
    }
  }
}

void Parameters::ShrinkEdges(CauseId parent, float factor) {
  scales_[parent] *= factor;
  needs_rescale_ |= scales_[parent] < kMinScale;
}

void Parameters::ShrinkLeaks(float factor, float new_floor) {
  leak_scale_ *= factor;
  leak_floor_ = InRange(new_floor);
  needs_rescale_ |= leak_scale_ < kMinScale;
}

void Parameters::Rescale() {
  if (!std::exchange(needs_rescale_, false)) return;
  std::ranges::fill(outgoing_, Sum{});
  leak_sums_ = {};
  ForEachNode([&](NodeId id) {
    Node& node = at(id);
    if (node.leak > 0) node.leak = InRange(static_cast<double>(node.leak) * leak_scale_);
    leak_sums_[id.hidden()].Add(node.leak, 1);
    for (Edge& edge : node.parents) {
      if (!edge.locked()) edge.value = InRange(Weight(edge));
      outgoing_[edge.parent].Add(edge.value, 1);
    }
  });
  std::ranges::fill(scales_, 1);
  leak_scale_ = 1;
}

void Parameters::RaiseLeak(NodeId node, float amount) {
  float& value = at(node).leak;
  if (value < 0) return;
  const float before = value;
  value += amount / leak_scale_;
  leak_sums_[node.hidden()].free += static_cast<double>(value) - before;
}

// The sums are stored, not recomputed, because their rounding is part of the state.
void Parameters::Save(ByteWriter& out) const {
  out.WriteArray(layers_);
  out.WriteArray(scales_);
  out.Write(leak_scale_);
  out.Write(leak_floor_);
  std::vector<double> sums;
  for (const Sum& sum : outgoing_) sums.insert(sums.end(), {sum.free, sum.locked});
  for (const Sum& sum : leak_sums_) sums.insert(sums.end(), {sum.free, sum.locked});
  out.WriteArray(sums);

  for (const std::vector<Node>& nodes : nodes_) {
    std::vector<float> leaks, values;
    std::vector<uint32_t> degrees, parents;
    for (const Node& node : nodes) {
      leaks.push_back(node.leak);
      degrees.push_back(node.parents.size());
      for (const Edge& edge : node.parents) {
        parents.push_back(edge.parent);
        values.push_back(edge.value);
      }
    }
    out.WriteArray(leaks);
    out.WriteArray(degrees);
    out.WriteArray(parents);
    out.WriteArray(values);
  }
}

void Parameters::LoadNodes(ByteReader& in, Role role) {
  const auto leaks = in.ReadArray<float>();
  const auto degrees = in.ReadArray<uint32_t>();
  const auto parents = in.ReadArray<uint32_t>();
  const auto values = in.ReadArray<float>();
  const bool hidden = role == Role::kHidden;
  if (!in.Require(leaks.size() == degrees.size() && parents.size() == values.size() &&
                      (!hidden || leaks.size() == layers_.size()),
                  "noisy-OR node tables")) {
    return;
  }
  nodes_[hidden].resize(leaks.size());
  size_t next = 0;
  for (uint32_t index = 0; index < leaks.size(); ++index) {
    const NodeId id{role, index};
    const bool valid = IsStoredValue(leaks[index], leak_scale_) &&
                       (leaks[index] >= 0 || leaks[index] <= -kMinWeight) &&
                       degrees[index] <= parents.size() - next;
    if (!in.Require(valid, "a noisy-OR node")) return;
    at(id).leak = leaks[index];
    free_leaks_[hidden] += leaks[index] >= 0;
    for (uint32_t i = 0; i < degrees[index]; ++i, ++next) {
      const CauseId parent = parents[next];
      if (!in.Require(parent < layers_.size() && layers_[parent] > LayerOf(id) &&
                          (i == 0 || parent > parents[next - 1]) &&
                          IsStoredValue(values[next], scales_[parent]),
                      "a noisy-OR edge")) {
        return;
      }
      at(id).parents.push_back({parent, values[next]});
    }
  }
  in.Require(next == parents.size(), "the number of noisy-OR edges");
  num_edges_ += next;
}

absl::StatusOr<Parameters> Parameters::Load(ByteReader& in) {
  Parameters loaded;
  loaded.layers_ = in.ReadArray<uint32_t>();
  loaded.scales_ = in.ReadArray<float>();
  loaded.leak_scale_ = in.Read<float>();
  loaded.leak_floor_ = in.Read<float>();
  const auto sums = in.ReadArray<double>();
  const size_t causes = loaded.layers_.size();
  const auto is_layer = [&](uint32_t layer) { return layer >= 1 && layer <= causes + 64; };
  if (!in.Require(loaded.scales_.size() == causes && sums.size() == 2 * (causes + 2) &&
                      std::ranges::all_of(loaded.layers_, is_layer) &&
                      std::ranges::all_of(loaded.scales_, IsScale) && IsScale(loaded.leak_scale_) &&
                      loaded.leak_floor_ >= kMinWeight && loaded.leak_floor_ <= kMaxWeight,
                  "noisy-OR layers and scales")) {
    return in.status();
  }
  for (size_t i = 0; i < causes + 2; ++i) {
    const Sum sum{sums[2 * i], sums[2 * i + 1]};
    const float scale = i < causes ? loaded.scales_[i] : loaded.leak_scale_;
    in.Require(IsStoredValue(std::abs(sum.free), scale) && IsStoredValue(sum.locked, 1),
               "a sum of noisy-OR weights");
    (i < causes ? loaded.outgoing_.emplace_back() : loaded.leak_sums_[i - causes]) = sum;
  }
  if (causes > 0) loaded.top_layer_ = std::ranges::max(loaded.layers_);
  loaded.LoadNodes(in, Role::kObserved);
  loaded.LoadNodes(in, Role::kHidden);
  if (!in.ok()) return in.status();
  return loaded;
}

Graph ToGraph(const Parameters& parameters) {
  return ToGraph(parameters, [](CauseId, NodeId, double weight) { return weight; });
}

Graph ToGraph(const Parameters& parameters,
              absl::FunctionRef<double(CauseId, NodeId, double)> replace) {
  std::vector<double> leaks;
  std::vector<size_t> starts = {0};
  std::vector<Graph::Link> parents;
  parents.reserve(parameters.num_edges());
  parameters.ForEachNode([&](NodeId node) {
    leaks.push_back(replace(kLeakParent, node, parameters.Leak(node)));
    for (const Parameters::Edge& edge : parameters.parents(node)) {
      parents.push_back({edge.parent, replace(edge.parent, node, parameters.Weight(edge))});
    }
    starts.push_back(parents.size());
  });
  return {parameters.num_causes(), std::move(leaks), std::move(starts), std::move(parents)};
}

}  // namespace beliefnet::noisy_or
