#include "core/noisy_or/ascent.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/noisy_or/ascent.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
// The comment keeps these below it.
#include "core/noisy_or/vector_math-inl.h"
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {
namespace {

using Block = LocalGraph::Block;

// These limits keep every product clear of denormal numbers and every argument within the range
// of Highway's functions. They choose q and r, or lower f, so the bound stays a bound.
constexpr float kMaxLogit = 20;
constexpr float kLeastQ = 1e-10f;
constexpr float kLeastPullPerWeight = 1e-7f;
constexpr float kTiny = 1e-30f;
constexpr float kLeastOff = 1e-20f;
constexpr float kMostProbability = 1 - 1e-6f;

// The first pass finds the plausible causes, and the second those that others make needless.
constexpr int kPropagations = 2;

HWY_INLINE Floats Load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void Store(Floats values, float* to) { hn::StoreU(values, kFloats, to); }
HWY_INLINE Floats Gather(const float* table, const int32_t* cells) {
  return hn::GatherIndex(kFloats, table, hn::LoadU(kInts, cells));
}

// 1 / (1 - exp(-weight)).
HWY_INLINE Floats InverseProbability(Floats weight) {
  return hn::Add(All(1), hn::Div(All(1), Odds(weight)));
}

HWY_INLINE Floats Sigmoid(Floats logit) {
  const Floats clamped = hn::Min(hn::Max(logit, All(-kMaxLogit)), All(kMaxLogit));
  return hn::Div(All(1), hn::Add(All(1), hn::Exp(kFloats, hn::Neg(clamped))));
}

HWY_INLINE Floats Entropy(Floats q) {
  const Floats rest = hn::Sub(All(1), q);
  const Floats on = hn::Mul(q, Log(hn::Max(q, All(kTiny))));
  return hn::Neg(hn::MulAdd(rest, Log(hn::Max(rest, All(kTiny))), on));
}

// The steps of the ascent on one layer of a graph. Each is a loop of its own over the whole layer:
// short independent iterations overlap in the processor, where one long chain for each block
// would wait for its own results.
class LayerAscent {
 public:
  LayerAscent(LocalGraph& graph, size_t layer)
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

  // Updates r, and with it 1 / (1 - exp(-u)) and H.
  void UpdateShares(bool first) {
    for (const Block& block : blocks_) Normalize(block, first);
    ForEachEdge(nodes_.leak, [&](size_t j, Floats leak) HWY_ATTR {
      const Floats share = hn::Max(Load(share_ + j), All(kTiny));
      const Floats activation = hn::Add(leak, hn::Div(Load(weight_ + j), share));
      Store(InverseProbability(activation), slope_ + j);
    });
    ForEachEdge(nodes_.leak_probability, [&](size_t j, Floats leak) HWY_ATTR {
      const Floats log_ratio = Log(hn::Mul(Load(slope_ + j), leak));
      Store(hn::NegMulAdd(Load(share_ + j), log_ratio, Load(weight_ + j)), effect_ + j);
    });
  }

  // Updates q from the parents and from the children's messages, and then sends messages on.
  void UpdateNodes() {
    const float* messages = graph_.cell_message.data();
    for (const Block& block : blocks_) {
      const size_t i = block.first_node;
      Floats q = Load(&nodes_.least_q[i]);
      if (block.hidden) {
        q = hn::Max(q, Sigmoid(hn::Add(OwnLogit(block), Gather(messages, &nodes_.cell[i]))));
      }
      Store(q, &nodes_.q[i]);
    }
    Send([&](size_t i) { return nodes_.q[i]; });
  }

  // A step of belief propagation. Here `slope_` holds each edge's probability and `share_`
  // its last message, as a likelihood ratio.
  void Propagate(bool first) {
    const size_t begin = Begin(blocks_.front());
    const size_t end = End(blocks_.back());
    for (size_t j = begin; j < end; j += Step()) {
      if (first) {
        Store(hn::Min(Probability(Load(weight_ + j)), All(kMostProbability)), slope_ + j);
      } else {
        // What the parent believes without this child's last message.
        const Floats q = Load(parent_q_ + j);
        Store(hn::Div(q, hn::MulAdd(hn::Sub(All(1), q), Load(share_ + j), q)), parent_q_ + j);
      }
    }
    for (const Block& block : blocks_) PropagateBlock(block);
    for (size_t j = begin; j < end; j += Step()) {
      Store(hn::Add(Log(Load(share_ + j)), Load(weight_ + j)), effect_ + j);
    }
    Send([](size_t) { return 1.0f; });
  }

  // Finds the layer's terms of the bound, and its counts.
  void Finish() {
    for (const Block& block : blocks_) {
      const Floats q = Load(&nodes_.q[block.first_node]);
      Store(hn::MulAdd(q, OwnLogit(block), block.hidden ? Entropy(q) : All(0)),
            &nodes_.bound[block.first_node]);
    }
    for (const Block& block : blocks_) Count(block);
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

 private:
  static HWY_INLINE size_t Step() { return hn::Lanes(kFloats); }
  static HWY_INLINE size_t Begin(const Block& block) { return block.first_edge; }
  static HWY_INLINE size_t End(const Block& block) { return Begin(block) + block.degree * Step(); }

  // Calls `visit(position, values)` for each vector of edges, with the values of their children.
  template <typename Visit>
  HWY_INLINE void ForEachEdge(const LocalGraph::Floats& node_values, Visit visit) const {
    for (const Block& block : blocks_) {
      const Floats values = Load(&node_values[block.first_node]);
      for (size_t j = Begin(block), end = End(block); j < end; j += Step()) visit(j, values);
    }
  }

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

  // If a node's children alone put it on with probability s, and its parents leave it off with
  // probability A, then what lies below it has the likelihood s (1 - A) + (1 - s) A.
  HWY_INLINE void PropagateBlock(const Block& block) {
    const size_t i = block.first_node;
    const size_t end = End(block);
    Floats s = Load(&nodes_.least_q[i]);
    if (block.hidden) {
      const Floats messages = Gather(graph_.cell_message.data(), &nodes_.cell[i]);
      s = hn::Max(s, Sigmoid(hn::Sub(messages, Load(&nodes_.outgoing[i]))));
    }
    const Floats leak = Load(&nodes_.leak_probability[i]);
    const auto on = [&](Floats off)
                        HWY_ATTR { return hn::Mul(s, hn::Max(hn::Sub(All(1), off), leak)); };
    const auto likelihood = [&](Floats off)
                                HWY_ATTR { return hn::MulAdd(hn::Sub(All(1), s), off, on(off)); };
    const auto miss = [&](size_t j) HWY_ATTR {
      return hn::NegMulAdd(Load(parent_q_ + j), Load(slope_ + j), All(1));
    };
    Floats off = hn::Max(hn::Sub(All(1), leak), All(0));
    for (size_t j = Begin(block); j < end; j += Step()) {
      off = hn::Max(hn::Mul(off, miss(j)), All(kLeastOff));
    }
    Store(hn::Div(on(off), likelihood(off)), &nodes_.q[i]);
    for (size_t j = Begin(block); j < end; j += Step()) {
      const Floats without = hn::Div(off, miss(j));
      const Floats with = hn::NegMulAdd(without, Load(slope_ + j), without);
      Store(hn::Div(likelihood(with), likelihood(without)), share_ + j);
    }
  }

  // G - w f'(u) is H - w / (1 - exp(-u)).
  HWY_INLINE void Normalize(const Block& block, bool first) {
    const size_t end = End(block);
    Floats total = All(kTiny);
    for (size_t j = Begin(block); j < end; j += Step()) {
      Floats pull = Load(weight_ + j);
      if (!first) {
        pull = hn::Max(hn::NegMulAdd(pull, Load(slope_ + j), Load(effect_ + j)),
                       hn::Mul(pull, All(kLeastPullPerWeight)));
      }
      pull = hn::Mul(pull, hn::Max(Load(parent_q_ + j), All(kLeastQ)));
      Store(pull, share_ + j);
      total = hn::Add(total, pull);
    }
    const Floats inverse_total = hn::Div(All(1), total);
    for (size_t j = Begin(block); j < end; j += Step()) {
      Store(hn::Mul(Load(share_ + j), inverse_total), share_ + j);
    }
  }

  // b_i.
  HWY_INLINE Floats OwnLogit(const Block& block) const {
    Floats logit = Load(&nodes_.bias[block.first_node]);
    for (size_t j = Begin(block), end = End(block); j < end; j += Step()) {
      logit = hn::MulAdd(Load(parent_q_ + j), Load(effect_ + j), logit);
    }
    return logit;
  }

  // 1 + f'(a) is 1 / (1 - exp(-a)).
  HWY_INLINE void Count(const Block& block) {
    const size_t i = block.first_node;
    const Floats q = Load(&nodes_.q[i]);
    Floats leak_share = All(1);
    Floats leak_slope = All(0);
    for (size_t j = Begin(block), end = End(block); j < end; j += Step()) {
      const Floats slope = hn::Mul(Load(parent_q_ + j), Load(slope_ + j));
      leak_share = hn::NegMulAdd(Load(parent_q_ + j), Load(share_ + j), leak_share);
      leak_slope = hn::MulAdd(Load(share_ + j), slope, leak_slope);
      Store(hn::Mul(hn::Mul(Load(weight_ + j), q), slope), effect_ + j);
    }
    leak_share = hn::Max(leak_share, All(0));
    leak_slope = hn::Add(leak_slope, hn::Div(leak_share, Load(&nodes_.leak_probability[i])));
    Store(hn::Mul(hn::Mul(Load(&nodes_.leak[i]), q), leak_slope), &nodes_.leak_count[i]);
    Store(hn::Max(hn::Sub(leak_slope, All(1)), All(0)), &nodes_.odds[i]);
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

struct Steps {
  bool first = false;  // Of its kind.
  bool propagate = false;
  bool shares = false;
  bool nodes = false;
  bool finish = false;
};

// One pass from the features upward. A node's shares depend on its parents' q alone, which the
// pass has not reached, so updating both in one pass equals updating all shares first.
HWY_NOINLINE void Pass(LocalGraph& graph, Steps steps) {
  for (size_t layer = 0; layer < graph.num_layers(); ++layer) {
    LayerAscent ascent(graph, layer);
    ascent.GatherParents();
    if (steps.shares) ascent.UpdateShares(steps.first);
    if (steps.propagate) ascent.Propagate(steps.first);
    if (steps.nodes) ascent.UpdateNodes();
    if (steps.finish) ascent.Finish();
  }
}

}  // namespace

void AscendRows(const Parameters& parameters, RowSpan rows, const AscentOptions& options,
                LocalGraph& graph) {
  const auto propagates = [&](size_t row) {
    return rows[row].features.size() < options.propagate_below;
  };
  size_t alike = 1;
  while (alike < std::min(rows.size(), LocalGraph::kMaxRows) &&
         propagates(alike) == propagates(0)) {
    ++alike;
  }
  graph.Build(parameters, rows.subspan(0, alike), options.scope, hn::Lanes(kFloats));
  for (size_t layer = 0; layer < graph.num_layers(); ++layer) LayerAscent(graph, layer).Start();
  for (int pass = 0; propagates(0) && pass < kPropagations; ++pass) {
    Pass(graph, {.first = pass == 0, .propagate = true});
  }
  // A round's last update of r is made by the next pass.
  for (int round = 0; round < options.rounds; ++round) {
    Pass(graph, {.first = round == 0, .shares = true, .nodes = true});
    for (int sweep = 1; sweep < options.node_sweeps; ++sweep) Pass(graph, {.nodes = true});
    for (int update = 1; update < options.share_updates; ++update) Pass(graph, {.shares = true});
  }
  Pass(graph, {.shares = true, .finish = true});
}

}  // namespace beliefnet::noisy_or::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beliefnet::noisy_or {

HWY_EXPORT(AscendRows);

void Ascend(const Parameters& parameters, RowSpan rows, const AscentOptions& options,
            LocalGraph& graph) {
  HWY_DYNAMIC_DISPATCH(AscendRows)(parameters, rows, options, graph);
}

AscentOptions SuitedTo(const Parameters& parameters, AscentOptions options) {
  constexpr double kStrongMeanWeight = 0.4;
  double sum = 0;
  for (CauseId cause = 0; cause < parameters.num_causes(); ++cause) {
    sum += parameters.OutgoingWeight(cause);
  }
  if (sum > kStrongMeanWeight * parameters.num_edges()) options.propagate_below = SIZE_MAX;
  return options;
}

LocalGraph& ThreadLocalGraph() {
  thread_local LocalGraph graph;
  return graph;
}

}  // namespace beliefnet::noisy_or
#endif  // HWY_ONCE
