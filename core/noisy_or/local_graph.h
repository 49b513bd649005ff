#ifndef BELIEFNET_CORE_NOISY_OR_LOCAL_GRAPH_H_
#define BELIEFNET_CORE_NOISY_OR_LOCAL_GRAPH_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/data/row_batch.h"
#include "core/kernels/matrix.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// Which causes a row infers. The others keep q = 0, which still gives a bound.
enum class Scope {
  kLocal,  // The ancestors of its present nodes; all causes if its unlisted features are
           // unobserved.
  kGaps,   // Also the ancestors of its unobserved features, which nothing may rule out.
  kFull,
};

// The q from which all causes start. The more features a row has, the more causes are really on,
// and a start that is too low for a long row or too high for a short one ends in a worse optimum.
float StartingQ(const Row& row);

// The parts of a network that a few rows need, laid out for vector code.
//
// A block holds one node in each lane, all of one layer and with similar numbers of parents. Its
// edges form a table with one column for each lane, padded with edges of weight 0. Nodes of one
// layer do not interact given the rest, so updating a block at once is exact coordinate ascent.
// Short rows share blocks to fill the lanes, which changes no bit of any row's result.
//
// One object serves many rows in turn, to keep its memory. Thread-compatible.
class LocalGraph {
 public:
  static constexpr size_t kMaxRows = 16;

  // A vector that straddles two cache lines takes twice as long to load or store.
  using Floats = kernels::AlignedVector<float>;
  using Cells = kernels::AlignedVector<int32_t>;

  struct Block {
    size_t first_node = 0;
    size_t first_edge = 0;  // Parent j of lane i is edge first_edge + j * lanes + i.
    uint32_t size = 0;      // Lanes in use.
    uint32_t degree = 0;    // The most parents in a lane.
    bool hidden = false;
  };
  // A feature whose weights the sums of Parameters count wrongly for a row: unobserved among
  // absent ones (sign 1), or observed among unobserved ones (sign -1).
  struct Exception {
    uint32_t row = 0;
    FeatureId feature = 0;
    float sign = 0;
  };

  // Lays out the first of `rows` and as many more as suits, each with an entry of `bounds`.
  void Build(const Parameters& parameters, RowSpan rows, Scope scope, size_t lanes);

  // A row's own copy of a cause. Cell 0 stands for features and padding.
  int32_t Cell(uint32_t row, CauseId cause) const { return 1 + row * causes_ + cause; }

  // The layers that have nodes, lowest first.
  size_t num_layers() const { return layer_starts_.size() - 1; }
  std::span<const Block> Layer(size_t layer) const {
    return {blocks.data() + layer_starts_[layer], blocks.data() + layer_starts_[layer + 1]};
  }

  NodeId Id(const Block& block, uint32_t lane) const {
    return {block.hidden ? Role::kHidden : Role::kObserved, nodes.index[block.first_node + lane]};
  }

  // Calls `visit(block, lane)` for each node, lowest layer first.
  template <typename Visit>
  void ForEachNode(Visit visit) const {
    for (const Block& block : blocks) {
      for (uint32_t lane = 0; lane < block.size; ++lane) visit(block, lane);
    }
  }

  size_t lanes = 1;
  std::vector<Block> blocks;  // Lowest layer first.
  std::vector<Exception> exceptions;
  std::vector<double> bounds;  // For each row: minus its leaks after Build, its ELBO after Ascend.

  // For each node. Symbols are those of ascent.h.
  struct Nodes {
    std::vector<uint32_t> row, index, degree;
    Cells cell;
    Floats leak;
    Floats outgoing;                       // W_i.
    Floats least_q;                        // 1 if the node is known to be on, otherwise 0.
    Floats bias, leak_probability, bound;  // Ascend's own.
    // Ascend's results. The odds are those against the node being on, averaged over its parents.
    Floats q, leak_count, odds;
  } nodes;

  // For each edge.
  struct Edges {
    Cells parent_cell;
    Floats weight;
    Floats parent_q, share, slope;  // Ascend's own.
    Floats effect;                  // H_ki while Ascend runs, and then the edge's count.
  } edges;

  // For each cell. Both are 0 for a cause that the row does not infer.
  std::vector<float> cell_q;
  std::vector<float> cell_message;

 private:
  struct Pending {
    uint32_t row;
    uint32_t index;
    uint32_t degree;
  };

  struct Found {
    uint32_t row;
    CauseId cause;
  };

  void Reset(const Parameters& parameters);
  void AddRow(const Parameters& parameters, const Row& row, Scope scope);
  void AddException(const Parameters& parameters, FeatureId feature, float sign);
  void Offset(const Parameters& parameters, NodeId child, float sign);
  void Include(const Parameters& parameters, uint32_t row, CauseId cause, float q);
  void SortByDegree(std::vector<Pending>& pending);
  void AddLayer(const Parameters& parameters, uint32_t layer);
  void AddBlock(const Parameters& parameters, std::span<const Pending> members, bool hidden);
  void AddEdges(const Parameters& parameters, uint32_t row, NodeId child, size_t position);
  void Reserve(size_t node_count, size_t edge_count);

  size_t causes_ = 0;
  size_t num_nodes_ = 0;
  size_t num_edges_ = 0;
  std::array<bool, kMaxRows> blind_ = {};  // The row's unlisted features are unobserved.
  std::array<float, kMaxRows> starting_q_ = {};
  std::vector<std::vector<Pending>> pending_;  // By layer.
  std::vector<Pending> sorted_;
  std::vector<uint16_t> included_;  // By cell. Not bytes, whose stores could alias any pointer.
  std::vector<Found> found_;        // New parents of the layer in hand.
  size_t num_found_ = 0;
  std::vector<size_t> layer_starts_;
  std::vector<int32_t> dirty_cells_;  // Those that may be in no block.
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_LOCAL_GRAPH_H_
