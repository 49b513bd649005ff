#ifndef BELIEFNET_CORE_NOISY_OR_PARAMETERS_H_
#define BELIEFNET_CORE_NOISY_OR_PARAMETERS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/byte_codec.h"
#include "core/base/cache_lines.h"
#include "core/data/node.h"
#include "core/noisy_or/graph.h"

namespace beliefnet::noisy_or {

// The range of weights within which the variational bound is finite in single precision.
inline constexpr float kMinWeight = 1e-9f;
inline constexpr float kMaxWeight = 16;

// The parent that stands for a node's leak.
inline constexpr CauseId kLeakParent = UINT32_MAX;

// The graph and weights in the form that variational inference reads and training changes.
// Thread-compatible.
//
// A step of training shrinks every weight that leaves a cause by one factor, shrinks every leak by
// another, and then raises the few weights that its rows used. So that a step costs only what it
// touches, a free weight is stored as a value times its parent's scale, and a free leak as a value
// times a common scale plus a common floor. A locked weight or leak is stored negated, unscaled.
class Parameters {
 public:
  struct Edge {
    CauseId parent = 0;
    float value = 0;

    bool locked() const { return value < 0; }
  };

  Parameters() = default;
  // Moves the graph's weights into the range above. All are free.
  explicit Parameters(const Graph& graph);

  size_t num_features() const { return nodes_[0].size(); }
  size_t num_causes() const { return nodes_[1].size(); }
  size_t num_edges() const { return num_edges_; }
  bool Has(NodeId node) const { return node.index < nodes_[node.hidden()].size(); }
  uint64_t bytes() const;

  // Calls `visit(NodeId)` for every cause and then every feature, which is Graph's order.
  template <typename Visit>
  void ForEachNode(Visit visit) const {
    for (CauseId cause = 0; cause < num_causes(); ++cause) visit(NodeId::Cause(cause));
    for (FeatureId feature = 0; feature < num_features(); ++feature) {
      visit(NodeId::Feature(feature));
    }
  }

  // Ascending by parent.
  std::span<const Edge> parents(NodeId node) const { return at(node).parents; }
  const Edge* FindEdge(CauseId parent, NodeId child) const;
  float Weight(const Edge& edge) const {
    return std::max(std::max(edge.value * scales_[edge.parent], -edge.value), kMinWeight);
  }
  float Leak(NodeId node) const {
    const float value = at(node).leak;
    return value < 0 ? -value : leak_floor_ + value * leak_scale_;
  }
  bool leak_locked(NodeId node) const { return at(node).leak < 0; }
  float leak_floor() const { return leak_floor_; }

  // The sums of the weights that leave `cause`, and of the leaks of all features or causes.
  float OutgoingWeight(CauseId cause) const { return outgoing_[cause].Total(scales_[cause]); }
  double LeakSum(Role role) const;

  // Whether the nodes have outgrown the cache, so that it pays to Fetch many before their use.
  bool large() const { return num_edges_ > 1 << 17; }
  void Fetch(NodeId node) const {
    Prefetch(&at(node));
    if (node.hidden()) Prefetch(&outgoing_[node.index]);
  }

  // From 1, and above the layer of each of its children. Features are layer 0.
  uint32_t layer(CauseId cause) const { return layers_[cause]; }
  uint32_t LayerOf(NodeId node) const { return node.hidden() ? layers_[node.index] : 0; }
  uint32_t top_layer() const { return top_layer_; }

  // New nodes have no edges and the least leak.
  void AddFeature();
  CauseId AddCause(uint32_t layer);
  void SetLeak(NodeId node, double weight, bool locked = false);
  // Adds or changes an edge. Unless the parent's layer is the higher, call RaiseLayers next.
  void SetEdge(CauseId parent, NodeId child, double weight, bool locked = false);
  void RemoveEdge(CauseId parent, NodeId child);
  // Lifts causes as far as is needed to put each above its children.
  void RaiseLayers();

  // A step: first the calls that shrink, then Rescale, then the calls that raise. Locked values
  // ignore them all.
  void ShrinkEdges(CauseId parent, float factor);
  void ShrinkLeaks(float factor, float new_floor);
  // Folds the scales into the values if one is near the end of its range, which is rare.
  void Rescale();
  void RaiseEdge(NodeId child, size_t position, float amount) {
    Edge& edge = at(child).parents[position];
    if (edge.locked()) return;
    const float before = edge.value;
    edge.value += amount / scales_[edge.parent];
    outgoing_[edge.parent].free += static_cast<double>(edge.value) - before;
  }
  void RaiseLeak(NodeId node, float amount);

  void Save(ByteWriter& out) const;
  static absl::StatusOr<Parameters> Load(ByteReader& in);

 private:
  // One cache line, unless it has many parents.
  struct alignas(kCacheLineBytes) Node {
    absl::InlinedVector<Edge, 6> parents;
    float leak = 0;
  };
  // Of stored values.
  struct Sum {
    double free = 0;
    double locked = 0;

    void Add(float value, int sign) { value < 0 ? locked -= sign* value : free += sign * value; }
    double Total(float scale) const { return std::max(free * scale + locked, 0.0); }
  };

  const Node& at(NodeId node) const { return nodes_[node.hidden()][node.index]; }
  Node& at(NodeId node) { return nodes_[node.hidden()][node.index]; }
  void LoadNodes(ByteReader& in, Role role);

  std::array<std::vector<Node>, 2> nodes_;  // Features, then causes.
  size_t num_edges_ = 0;

  std::vector<float> scales_;
  std::vector<Sum> outgoing_;
  std::vector<uint32_t> layers_;
  uint32_t top_layer_ = 0;

  float leak_scale_ = 1;
  float leak_floor_ = kMinWeight;
  std::array<Sum, 2> leak_sums_;
  std::array<size_t, 2> free_leaks_ = {};
  bool needs_rescale_ = false;
};

// The graph with the weights as they now stand, or with `replace(parent, child, weight)` for each.
Graph ToGraph(const Parameters& parameters);
Graph ToGraph(const Parameters& parameters,
              absl::FunctionRef<double(CauseId, NodeId, double)> replace);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_PARAMETERS_H_
