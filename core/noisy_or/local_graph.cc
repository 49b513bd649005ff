#include "core/noisy_or/local_graph.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace beliefnet::noisy_or {
namespace {

// A high start lets every cause compete for the evidence; a low one ends in worse optima.
constexpr float kStartingQ = 0.5f;

// Rows share a graph while it still fits the fastest caches.
constexpr size_t kSharedFeatures = 96;
constexpr size_t kSharedCells = 16384;

// Exact for small degrees, and within a factor of two for the rest.
constexpr uint32_t kExactDegrees = 32;
constexpr uint32_t kDegreeClasses = kExactDegrees + 32;
uint32_t DegreeClass(uint32_t degree) {
  return degree < kExactDegrees ? degree : kExactDegrees + std::bit_width(degree / kExactDegrees);
}

template <typename... Vectors>
void GrowTo(size_t size, Vectors&... vectors) {
  ((vectors.size() < size ? vectors.resize(size + size / 2) : void()), ...);
}

}  // namespace

size_t LocalGraph::Build(const Parameters& parameters, RowSpan rows, Scope scope,
                         size_t lane_count) {
  lanes = lane_count;
  Reset(parameters);
  const size_t most_rows =
      std::min(rows.size(), std::clamp<size_t>(kSharedCells / (causes_ + 1), 1, kMaxRows));
  GrowTo(1 + most_rows * causes_, cell_q, cell_message, included_);
  included_[0] = 1;
  while (bounds.size() < most_rows && pending_[0].size() < kSharedFeatures) {
    AddRow(parameters, rows[bounds.size()], scope);
  }
  for (uint32_t layer = 0; layer <= parameters.top_layer(); ++layer) {
    if (!pending_[layer].empty()) AddLayer(parameters, layer);
  }
  return bounds.size();
}

void LocalGraph::Reset(const Parameters& parameters) {
  for (const int32_t cell : dirty_cells_) {
    cell_q[cell] = cell_message[cell] = 0;
    included_[cell] = 0;
  }
  dirty_cells_.clear();
  blocks.clear();
  exceptions.clear();
  bounds.clear();
  blind_.clear();
  num_nodes_ = num_edges_ = 0;
  causes_ = parameters.num_causes();
  GrowTo(parameters.top_layer() + 1, pending_);
}

void LocalGraph::AddRow(const Parameters& parameters, const Row& row, Scope scope) {
  const uint32_t number = bounds.size();
  const bool blind = row.unlisted == State::kUnobserved;
  blind_.push_back(blind);
  bounds.push_back(-parameters.LeakSum(Role::kHidden) -
                   (blind ? 0 : parameters.LeakSum(Role::kObserved)));
  for (const FeatureId feature : row.features) {
    const uint32_t degree = parameters.parents(NodeId::Feature(feature)).size();
    pending_[0].push_back({number, feature, degree});
    if (blind) AddException(parameters, feature, -1);
  }
  for (const Evidence& evidence : row.evidence) {
    if (!evidence.node.hidden()) {
      AddException(parameters, evidence.node.index, blind ? -1 : 1);
    } else if (evidence.state == State::kPresent) {
      Include(parameters, number, evidence.node.index, 1);
    } else if (evidence.state == State::kAbsent) {
      dirty_cells_.push_back(Cell(number, evidence.node.index));
      included_[dirty_cells_.back()] = 1;
    }
  }
  if (!blind && scope == Scope::kLocal) return;
  for (CauseId cause = 0; cause < causes_; ++cause) {
    if (!included_[Cell(number, cause)]) Include(parameters, number, cause, kStartingQ);
    if (blind) Offset(parameters, NodeId::Cause(cause), -1);
  }
}

void LocalGraph::AddException(const Parameters& parameters, FeatureId feature, float sign) {
  exceptions.push_back({static_cast<uint32_t>(bounds.size() - 1), feature, sign});
  bounds.back() += sign * parameters.Leak(NodeId::Feature(feature));
  Offset(parameters, NodeId::Feature(feature), sign);
}

// Until a cause joins a block, its message holds what the row takes off its outgoing weight.
void LocalGraph::Offset(const Parameters& parameters, NodeId child, float sign) {
  for (const Parameters::Edge& edge : parameters.parents(child)) {
    dirty_cells_.push_back(Cell(bounds.size() - 1, edge.parent));
    cell_message[dirty_cells_.back()] += sign * parameters.Weight(edge);
  }
}

void LocalGraph::Include(const Parameters& parameters, uint32_t row, CauseId cause, float q) {
  const int32_t cell = Cell(row, cause);
  included_[cell] = 1;
  cell_q[cell] = q;
  dirty_cells_.push_back(cell);
  const uint32_t degree = parameters.parents(NodeId::Cause(cause)).size();
  pending_[parameters.layer(cause)].push_back({row, cause, degree});
}

// The sort is stable, so the order of one row's nodes, and of its sums, is its own.
void LocalGraph::AddLayer(const Parameters& parameters, uint32_t layer) {
  std::vector<Pending>& pending = pending_[layer];
  std::array<uint32_t, kDegreeClasses + 1> starts = {};
  for (const Pending& node : pending) ++starts[DegreeClass(node.degree) + 1];
  for (uint32_t i = 1; i < kDegreeClasses; ++i) starts[i] += starts[i - 1];
  GrowTo(pending.size(), sorted_);
  for (const Pending& node : pending) sorted_[starts[DegreeClass(node.degree)]++] = node;

  // The block that is not full takes the nodes with the fewest parents.
  const size_t count = pending.size();
  pending.clear();
  for (size_t first = 0, size = (count - 1) % lanes + 1; first < count;
       first += size, size = lanes) {
    AddBlock(parameters, std::span(sorted_).subspan(first, size), layer > 0);
  }
}

void LocalGraph::Reserve(size_t node_count, size_t edge_count) {
  if (nodes.row.size() < node_count) {
    GrowTo(node_count, nodes.row, nodes.index, nodes.degree, nodes.cell, nodes.leak, nodes.outgoing,
           nodes.least_q, nodes.leak_odds, nodes.inverse_leak_probability, nodes.bound, nodes.q,
           nodes.leak_count, nodes.activation);
  }
  GrowTo(edge_count, edges.parent_cell, edges.weight, edges.pull, edges.parent_q, edges.effect,
         found_);
}

void LocalGraph::AddBlock(const Parameters& parameters, std::span<const Pending> members,
                          bool hidden) {
  const uint32_t degree = std::ranges::max(members, {}, &Pending::degree).degree;
  const Block block{num_nodes_, num_edges_, static_cast<uint32_t>(members.size()), degree, hidden};
  blocks.push_back(block);
  num_nodes_ += lanes;
  num_edges_ += degree * lanes;
  Reserve(num_nodes_, num_edges_ + 1);
  std::fill_n(&edges.parent_cell[block.first_edge], degree * lanes, 0);
  std::fill_n(&edges.weight[block.first_edge], degree * lanes, 0);
  for (size_t node = block.first_node + members.size(); node < num_nodes_; ++node) {
    nodes.cell[node] = 0;
    nodes.leak[node] = nodes.least_q[node] = 1;
  }

  for (size_t lane = 0; lane < members.size(); ++lane) {
    const auto [row, index, own_degree] = members[lane];
    const NodeId id = hidden ? NodeId::Cause(index) : NodeId::Feature(index);
    const size_t node = block.first_node + lane;
    const int32_t first_cell = Cell(row, 0);
    nodes.row[node] = row;
    nodes.index[node] = index;
    nodes.degree[node] = own_degree;
    nodes.leak[node] = std::min(parameters.Leak(id), kMaxWeight);
    nodes.cell[node] = hidden ? first_cell + index : 0;
    nodes.least_q[node] = !hidden || cell_q[first_cell + index] == 1;
    nodes.outgoing[node] = 0;
    if (hidden) {
      const float offset = std::exchange(cell_message[first_cell + index], 0);
      nodes.outgoing[node] = (blind_[row] ? 0 : parameters.OutgoingWeight(index)) - offset;
    }

    // Whether a parent is new is unpredictable, so it is noted without a branch.
    size_t found = 0;
    size_t position = block.first_edge + lane;
    for (const Parameters::Edge& edge : parameters.parents(id)) {
      const int32_t cell = first_cell + edge.parent;
      edges.parent_cell[position] = cell;
      edges.weight[position] = parameters.Weight(edge);
      position += lanes;
      found_[found] = cell - first_cell;
      found += 1 - included_[cell];
    }
    for (size_t i = 0; i < found; ++i) Include(parameters, row, found_[i], kStartingQ);
  }
}

}  // namespace beliefnet::noisy_or
