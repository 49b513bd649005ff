// What variational ascent and belief propagation share: the steps that move values between one
// layer of a local graph and its cells.
#if defined(BELIEFNET_CORE_NOISY_OR_LAYER_PASS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BELIEFNET_CORE_NOISY_OR_LAYER_PASS_INL_H_
#undef BELIEFNET_CORE_NOISY_OR_LAYER_PASS_INL_H_
#else
#define BELIEFNET_CORE_NOISY_OR_LAYER_PASS_INL_H_
#endif

#include <span>
#include <utility>

#include "core/noisy_or/local_graph.h"
#include "core/noisy_or/vector_math-inl.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {

inline constexpr float kMaxLogit = 20;

HWY_INLINE Floats Load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void Store(Floats values, float* to) { hn::StoreU(values, kFloats, to); }
HWY_INLINE Floats Gather(const float* table, const int32_t* cells) {
  return hn::GatherIndex(kFloats, table, hn::LoadU(kInts, cells));
}

HWY_INLINE Floats Sigmoid(Floats logit) {
  const Floats clamped = hn::Min(hn::Max(logit, All(-kMaxLogit)), All(kMaxLogit));
  return hn::Div(All(1), hn::Add(All(1), hn::Exp(kFloats, hn::Neg(clamped))));
}

// Each step is a loop of its own over the whole layer: short independent iterations overlap in the
// processor, where one long chain for each block would wait for its own results.
class LayerPass {
 public:
  LayerPass(LocalGraph& graph, size_t layer)
      : graph_(graph),
        nodes_(graph.nodes),
        blocks_(graph.Layer(layer)),
        parent_cell_(graph.edges.parent_cell.data()),
        weight_(graph.edges.weight.data()),
        parent_q_(graph.edges.parent_q.data()),
        share_(graph.edges.share.data()),
        slope_(graph.edges.slope.data()),
        effect_(graph.edges.effect.data()) {}

  // Sets what is fixed for the row.
  void Start() {
    for (const Block& block : blocks_) {
      const size_t i = block.first_node;
      const Floats leak = Load(&nodes_.leak[i]);
      const Floats probability = Probability(leak);
      Store(probability, &nodes_.leak_probability[i]);
      Store(hn::Sub(hn::Add(leak, Log(probability)), Load(&nodes_.outgoing[i])), &nodes_.bias[i]);
    }
  }

  // Plain loads are quicker here than the gather instruction.
  void GatherParents() {
    const float* HWY_RESTRICT cell_q = graph_.cell_q.data();
    for (size_t j = Begin(blocks_.front()), end = End(blocks_.back()); j < end; j += Step()) {
      for (size_t lane = 0; lane < Step(); ++lane)
        parent_q_[j + lane] = cell_q[parent_cell_[j + lane]];
    }
  }

 protected:
  using Block = LocalGraph::Block;

  static HWY_INLINE size_t Step() { return hn::Lanes(kFloats); }
  static HWY_INLINE size_t Begin(const Block& block) { return block.first_edge; }
  static HWY_INLINE size_t End(const Block& block) { return Begin(block) + block.degree * Step(); }

  // Publishes q, and adds `factor(node)` times each edge's effect to its parent's message.
  template <typename Factor>
  HWY_INLINE void Send(Factor factor) {
    float* HWY_RESTRICT messages = graph_.cell_message.data();
    float* HWY_RESTRICT cell_q = graph_.cell_q.data();
    for (const Block& block : blocks_) {
      for (size_t lane = 0, i = block.first_node; lane < block.size; ++lane, ++i) {
        if (block.hidden) {
          cell_q[nodes_.cell[i]] = nodes_.q[i];
          messages[nodes_.cell[i]] = 0;
        }
        const float scale = factor(i);
        const size_t end = Begin(block) + nodes_.degree[i] * Step();
        for (size_t j = Begin(block) + lane; j < end; j += Step()) {
          messages[parent_cell_[j]] += scale * effect_[j];
        }
      }
    }
  }

  // Adds the nodes' terms to their rows' bounds.
  HWY_INLINE void SumBounds() {
    // A row's nodes mostly follow each other, so its sum can stay in a register.
    uint32_t row = 0;
    double sum = graph_.bounds[row];
    for (const Block& block : blocks_) {
      for (size_t i = block.first_node; i < block.first_node + block.size; ++i) {
        if (nodes_.row[i] != row) {
          graph_.bounds[std::exchange(row, nodes_.row[i])] = sum;
          sum = graph_.bounds[row];
        }
        sum += nodes_.bound[i];
      }
    }
    graph_.bounds[row] = sum;
  }

  LocalGraph& graph_;
  LocalGraph::Nodes& nodes_;
  const std::span<const Block> blocks_;
  const int32_t* HWY_RESTRICT const parent_cell_;
  const float* HWY_RESTRICT const weight_;
  float* HWY_RESTRICT const parent_q_;
  float* HWY_RESTRICT const share_;
  float* HWY_RESTRICT const slope_;
  float* HWY_RESTRICT const effect_;
};

}  // namespace beliefnet::noisy_or::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // BELIEFNET_CORE_NOISY_OR_LAYER_PASS_INL_H_
