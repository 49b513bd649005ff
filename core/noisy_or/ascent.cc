#include "core/noisy_or/ascent.h"

#include <algorithm>
#include <cstdint>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/noisy_or/ascent.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
// The comment keeps these two below it.
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
using Block = LocalGraph::Block;

// These limits keep every product clear of denormal numbers and every argument within the range
// of Highway's functions. They choose q and r, or lower f, so the bound stays a bound.
constexpr float kMaxLogit = 20;
constexpr float kMaxActivation = 30;
constexpr float kLeastQ = 1e-10f;
constexpr float kLeastPullPerWeight = 1e-7f;
constexpr float kTiny = 1e-30f;
constexpr float kLeastOff = 1e-20f;
constexpr float kMostProbability = 1 - 1e-6f;

// The first pass finds the plausible causes, and the second those that others make needless.
constexpr int kPropagations = 2;

HWY_INLINE Vector All(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector Load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void Store(Vector values, float* to) { hn::StoreU(values, Floats(), to); }
HWY_INLINE Vector Gather(const float* table, const int32_t* cells) {
  return hn::GatherIndex(Floats(), table, hn::LoadU(Ints(), cells));
}

HWY_INLINE Vector Log(Vector x) { return hn::Log(Floats(), x); }

// 1 - exp(-weight).
HWY_INLINE Vector Probability(Vector weight) {
  return hn::Neg(hn::Expm1(Floats(), hn::Neg(weight)));
}

HWY_INLINE Vector Sigmoid(Vector logit) {
  const Vector clamped = hn::Min(hn::Max(logit, All(-kMaxLogit)), All(kMaxLogit));
  return hn::Div(All(1), hn::Add(All(1), hn::Exp(Floats(), hn::Neg(clamped))));
}

HWY_INLINE Vector Entropy(Vector q) {
  const Vector rest = hn::Sub(All(1), q);
  const Vector on = hn::Mul(q, Log(hn::Max(q, All(kTiny))));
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
        probability_(graph.edges.probability.data()),
        effect_(graph.edges.effect.data()) {}

  // Sets what is fixed for the row.
  void Start() {
    for (const Block& block : blocks_) {
      const size_t i = block.first_node;
      const Vector leak = Load(&nodes_.leak[i]);
      const Vector probability = Probability(leak);
      Store(hn::Div(All(1), probability), &nodes_.inverse_leak_probability[i]);
      Store(hn::Sub(hn::Add(leak, Log(probability)), Load(&nodes_.outgoing[i])), &nodes_.bias[i]);
    }
  }

  void GatherParents() {
    const float* cell_q = graph_.cell_q.data();
    for (size_t j = Begin(blocks_.front()), end = End(blocks_.back()); j < end; j += Step()) {
      Store(Gather(cell_q, parent_cell_ + j), parent_q_ + j);
    }
  }

  // Updates r, and with it 1 - exp(-u) and H.
  void UpdateShares(bool first) {
    for (const Block& block : blocks_) Normalise(block, first);
    ForEachEdge(nodes_.leak, [&](size_t j, Vector leak) HWY_ATTR {
      const Vector share = hn::Max(Load(share_ + j), All(kTiny));
      const Vector activation = hn::Add(leak, hn::Div(Load(weight_ + j), share));
      Store(Probability(hn::Min(activation, All(kMaxActivation))), probability_ + j);
    });
    ForEachEdge(nodes_.inverse_leak_probability, [&](size_t j, Vector inverse) HWY_ATTR {
      const Vector log_ratio = Log(hn::Mul(Load(probability_ + j), inverse));
      Store(hn::MulAdd(Load(share_ + j), log_ratio, Load(weight_ + j)), effect_ + j);
    });
  }

  // Updates q from the parents and from the children's messages, and then sends messages on.
  void UpdateNodes() {
    const float* messages = graph_.cell_message.data();
    for (const Block& block : blocks_) {
      const size_t i = block.first_node;
      Vector q = Load(&nodes_.least_q[i]);
      if (block.hidden) {
        q = hn::Max(q, Sigmoid(hn::Add(OwnLogit(block), Gather(messages, &nodes_.cell[i]))));
      }
      Store(q, &nodes_.q[i]);
    }
    Send([&](size_t i) { return nodes_.q[i]; });
  }

  // A step of belief propagation. Here `probability_` holds each edge's probability and `share_`
  // its last message, as a likelihood ratio.
  void Propagate(bool first) {
    const size_t begin = Begin(blocks_.front());
    const size_t end = End(blocks_.back());
    for (size_t j = begin; j < end; j += Step()) {
      if (first) {
        Store(hn::Min(Probability(Load(weight_ + j)), All(kMostProbability)), probability_ + j);
      } else {
        // What the parent believes without this child's last message.
        const Vector q = Load(parent_q_ + j);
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
      const Vector q = Load(&nodes_.q[block.first_node]);
      Store(hn::MulAdd(q, OwnLogit(block), block.hidden ? Entropy(q) : All(0)),
            &nodes_.bound[block.first_node]);
    }
    for (const Block& block : blocks_) Count(block);
    for (const Block& block : blocks_) {
      for (size_t i = block.first_node; i < block.first_node + block.size; ++i) {
        graph_.bounds[nodes_.row[i]] += nodes_.bound[i];
      }
    }
  }

 private:
  static HWY_INLINE size_t Step() { return hn::Lanes(Floats()); }
  static HWY_INLINE size_t Begin(const Block& block) { return block.first_edge; }
  static HWY_INLINE size_t End(const Block& block) { return Begin(block) + block.degree * Step(); }

  // Calls `visit(position, values)` for each vector of edges, with the values of their children.
  template <typename Visit>
  HWY_INLINE void ForEachEdge(const LocalGraph::Floats& node_values, Visit visit) const {
    for (const Block& block : blocks_) {
      const Vector values = Load(&node_values[block.first_node]);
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
    Vector s = Load(&nodes_.least_q[i]);
    if (block.hidden) {
      const Vector messages = Gather(graph_.cell_message.data(), &nodes_.cell[i]);
      s = hn::Max(s, Sigmoid(hn::Sub(messages, Load(&nodes_.outgoing[i]))));
    }
    const Vector leak = hn::Div(All(1), Load(&nodes_.inverse_leak_probability[i]));
    const auto on = [&](Vector off)
                        HWY_ATTR { return hn::Mul(s, hn::Max(hn::Sub(All(1), off), leak)); };
    const auto likelihood = [&](Vector off)
                                HWY_ATTR { return hn::MulAdd(hn::Sub(All(1), s), off, on(off)); };
    const auto miss = [&](size_t j) HWY_ATTR {
      return hn::NegMulAdd(Load(parent_q_ + j), Load(probability_ + j), All(1));
    };
    Vector off = hn::Max(hn::Sub(All(1), leak), All(0));
    for (size_t j = Begin(block); j < end; j += Step()) {
      off = hn::Max(hn::Mul(off, miss(j)), All(kLeastOff));
    }
    Store(hn::Div(on(off), likelihood(off)), &nodes_.q[i]);
    for (size_t j = Begin(block); j < end; j += Step()) {
      const Vector without = hn::Div(off, miss(j));
      const Vector with = hn::NegMulAdd(without, Load(probability_ + j), without);
      Store(hn::Div(likelihood(with), likelihood(without)), share_ + j);
    }
  }

  // G - w f'(u) is H - w / (1 - exp(-u)).
  HWY_INLINE void Normalise(const Block& block, bool first) {
    const size_t end = End(block);
    Vector total = All(kTiny);
    for (size_t j = Begin(block); j < end; j += Step()) {
      Vector pull = Load(weight_ + j);
      if (!first) {
        pull = hn::Max(hn::Sub(Load(effect_ + j), hn::Div(pull, Load(probability_ + j))),
                       hn::Mul(pull, All(kLeastPullPerWeight)));
      }
      pull = hn::Mul(pull, hn::Max(Load(parent_q_ + j), All(kLeastQ)));
      Store(pull, share_ + j);
      total = hn::Add(total, pull);
    }
    const Vector inverse_total = hn::Div(All(1), total);
    for (size_t j = Begin(block); j < end; j += Step()) {
      Store(hn::Mul(Load(share_ + j), inverse_total), share_ + j);
    }
  }

  // b_i.
  HWY_INLINE Vector OwnLogit(const Block& block) const {
    Vector logit = Load(&nodes_.bias[block.first_node]);
    for (size_t j = Begin(block), end = End(block); j < end; j += Step()) {
      logit = hn::MulAdd(Load(parent_q_ + j), Load(effect_ + j), logit);
    }
    return logit;
  }

  // 1 + f'(a) is 1 / (1 - exp(-a)).
  HWY_INLINE void Count(const Block& block) {
    const size_t i = block.first_node;
    const Vector q = Load(&nodes_.q[i]);
    Vector leak_share = All(1);
    Vector leak_slope = All(0);
    for (size_t j = Begin(block), end = End(block); j < end; j += Step()) {
      const Vector slope = hn::Div(Load(parent_q_ + j), Load(probability_ + j));
      leak_share = hn::NegMulAdd(Load(parent_q_ + j), Load(share_ + j), leak_share);
      leak_slope = hn::MulAdd(Load(share_ + j), slope, leak_slope);
      Store(hn::Mul(hn::Mul(Load(weight_ + j), q), slope), effect_ + j);
    }
    leak_slope = hn::MulAdd(hn::Max(leak_share, All(0)), Load(&nodes_.inverse_leak_probability[i]),
                            leak_slope);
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
  float* HWY_RESTRICT const probability_;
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
  graph.Build(parameters, rows.subspan(0, alike), options.scope, hn::Lanes(Floats()));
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
