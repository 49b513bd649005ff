#include "core/noisy_or/local_graph.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace beliefnet::noisy_or {
namespace {

constexpr float kStartingQPerFeature = 0.007f;
constexpr float kMostStartingQ = 0.5f;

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

float StartingQ(const Row& row) {
  const float features = std::max<size_t>(row.features.size(), 1);
  return std::min(kStartingQPerFeature * features, kMostStartingQ);
}

void LocalGraph::Build(const Parameters& parameters, RowSpan rows, Scope scope, size_t lane_count) {
  lanes = lane_count;
  Reset(parameters);
  if (parameters.large() && rows.size() > 1) {  // They arrive while this row is inferred.
    for (const FeatureId feature : rows[1].features) parameters.Fetch(NodeId::Feature(feature));
  }
  const size_t most_rows =
      std::min(rows.size(), std::clamp<size_t>(kSharedCells / (causes_ + 1), 1, kMaxRows));
  GrowTo(1 + most_rows * causes_, cell_q, cell_message, included_);
  while (bounds.size() < most_rows && pending_[0].size() < kSharedFeatures) {
    AddRow(parameters, rows[bounds.size()], scope);
  }
  for (uint32_t layer = 0; layer <= parameters.top_layer(); ++layer) {
    if (!pending_[layer].empty()) AddLayer(parameters, layer);
  }
}

void LocalGraph::Reset(const Parameters& parameters) {
  const auto clean = [&](int32_t cell) {
    cell_q[cell] = cell_message[cell] = 0;
    included_[cell] = 0;
  };
  std::ranges::for_each(dirty_cells_, clean);
  std::for_each_n(nodes.cell.begin(), num_nodes_, clean);
  layer_starts_.assign(1, 0);
  dirty_cells_.clear();
  blocks.clear();
  exceptions.clear();
  bounds.clear();
  num_nodes_ = num_edges_ = 0;
  causes_ = parameters.num_causes();
  GrowTo(parameters.top_layer() + 1, pending_);
}

void LocalGraph::AddRow(const Parameters& parameters, const Row& row, Scope scope) {
  const uint32_t number = bounds.size();
  const bool blind = row.unlisted == State::kUnobserved;
  blind_[number] = blind;
  starting_q_[number] = StartingQ(row);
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
  const auto infer = [&](CauseId cause) {
    if (!included_[Cell(number, cause)]) Include(parameters, number, cause, starting_q_[number]);
  };
  if (blind || scope == Scope::kFull) {
    for (CauseId cause = 0; cause < causes_; ++cause) {
      infer(cause);
      if (blind) Offset(parameters, NodeId::Cause(cause), -1);
    }
  } else if (scope == Scope::kGaps) {
    for (const Evidence& evidence : row.evidence) {
      if (evidence.node.hidden()) break;
      for (const Parameters::Edge& edge : parameters.parents(evidence.node)) infer(edge.parent);
    }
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
  const uint32_t degree = parameters.parents(NodeId::Cause(cause)).size();
  pending_[parameters.layer(cause)].push_back({row, cause, degree});
}

// The sort is stable, so the order of one row's nodes, and of its sums, is its own.
void LocalGraph::SortByDegree(std::vector<Pending>& pending) {
  const auto degree_class = [](const Pending& node) { return DegreeClass(node.degree); };
  if (std::ranges::is_sorted(pending, {}, degree_class)) return;
  std::array<uint32_t, kDegreeClasses + 1> starts = {};
  for (const Pending& node : pending) ++starts[degree_class(node) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  sorted_.resize(pending.size());
  for (const Pending& node : pending) sorted_[starts[degree_class(node)]++] = node;
  pending.swap(sorted_);
}

void LocalGraph::AddLayer(const Parameters& parameters, uint32_t layer) {
  std::vector<Pending>& pending = pending_[layer];
  SortByDegree(pending);
  num_found_ = 0;
  // The block that is not full takes the nodes with the fewest parents.
  for (size_t first = 0, size = (pending.size() - 1) % lanes + 1; first < pending.size();
       first += size, size = lanes) {
    const size_t found_before = num_found_;
    AddBlock(parameters, std::span(pending).subspan(first, size), layer > 0);
    for (size_t i = found_before; parameters.large() && i < num_found_; ++i) {
      parameters.Fetch(NodeId::Cause(found_[i].cause));
    }
  }
  pending.clear();
  layer_starts_.push_back(blocks.size());
  for (const auto [row, cause] : std::span(found_).first(num_found_)) {
    Include(parameters, row, cause, starting_q_[row]);
  }
}

void LocalGraph::Reserve(size_t node_count, size_t edge_count) {
  if (nodes.row.size() < node_count) {
    GrowTo(node_count, nodes.row, nodes.index, nodes.degree, nodes.cell, nodes.leak, nodes.outgoing,
           nodes.least_q, nodes.bias, nodes.leak_probability, nodes.bound, nodes.q,
           nodes.leak_count, nodes.odds);
  }
  GrowTo(edge_count, edges.parent_cell, edges.weight, edges.parent_q, edges.share, edges.slope,
         edges.effect, found_);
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
    const int32_t cell = hidden ? Cell(row, index) : 0;
    nodes.row[node] = row;
    nodes.index[node] = index;
    nodes.degree[node] = own_degree;
    nodes.leak[node] = std::min(parameters.Leak(id), kMaxWeight);
    nodes.cell[node] = cell;
    nodes.least_q[node] = !hidden || cell_q[cell] == 1;
    nodes.outgoing[node] = 0;
    if (hidden) {
      const float offset = std::exchange(cell_message[cell], 0);
      nodes.outgoing[node] = (blind_[row] ? 0 : parameters.OutgoingWeight(index)) - offset;
    }

    AddEdges(parameters, row, id, block.first_edge + lane);
  }
}

// Whether a parent is new is unpredictable, so it is noted without a branch.
inline void LocalGraph::AddEdges(const Parameters& parameters, uint32_t row, NodeId child,
                                 size_t position) {
  const int32_t first_cell = Cell(row, 0);
  const size_t stride = lanes;
  int32_t* parent_cell = edges.parent_cell.data() + position;
  float* weight = edges.weight.data() + position;
  uint16_t* included = included_.data() + first_cell;
  Found* found = found_.data() + num_found_;
  for (const Parameters::Edge edge : parameters.parents(child)) {
    *parent_cell = first_cell + edge.parent;
    *weight = parameters.Weight(edge);
    parent_cell += stride;
    weight += stride;
    *found = {row, edge.parent};
    found += 1 - std::exchange(included[edge.parent], 1);
  }
  num_found_ = found - found_.data();
}

}  // namespace beliefnet::noisy_or
