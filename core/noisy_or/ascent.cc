#include "core/noisy_or/ascent.h"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/noisy_or/ascent.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
// The comment keeps these below it.
#include "core/noisy_or/layer_pass-inl.h"
#include "core/noisy_or/propagation-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {
namespace {

// These limits keep every product clear of denormal numbers and every argument within the range
// of Highway's functions. They choose q and r, or lower f, so the bound stays a bound.
constexpr float kLeastQ = 1e-10f;
constexpr float kLeastPullPerWeight = 1e-7f;
constexpr float kTiny = 1e-30f;

// As a start, the first pass of belief propagation finds the plausible causes, and the second those
// that others make needless.
constexpr int kPropagations = 2;

// 1 / (1 - exp(-weight)).
HWY_INLINE Floats InverseProbability(Floats weight) {
  return hn::Add(All(1), hn::Div(All(1), Odds(weight)));
}

HWY_INLINE Floats Entropy(Floats q) {
  const Floats rest = hn::Sub(All(1), q);
  const Floats on = hn::Mul(q, Log(hn::Max(q, All(kTiny))));
  return hn::Neg(hn::MulAdd(rest, Log(hn::Max(rest, All(kTiny))), on));
}

class LayerAscent : public LayerPass {
 public:
  using LayerPass::LayerPass;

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

  // Finds the layer's terms of the bound, and its counts.
  void Finish() {
    for (const Block& block : blocks_) {
      const Floats q = Load(&nodes_.q[block.first_node]);
      Store(hn::MulAdd(q, OwnLogit(block), block.hidden ? Entropy(q) : All(0)),
            &nodes_.bound[block.first_node]);
    }
    for (const Block& block : blocks_) Count(block);
    SumBounds();
  }

 private:
  // Calls `visit(position, values)` for each vector of edges, with the values of their children.
  template <typename Visit>
  HWY_INLINE void ForEachEdge(const LocalGraph::Floats& node_values, Visit visit) const {
    for (const Block& block : blocks_) {
      const Floats values = Load(&node_values[block.first_node]);
      for (size_t j = Begin(block), end = End(block); j < end; j += Step()) visit(j, values);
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
};

struct Steps {
  bool first = false;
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
    if (steps.nodes) ascent.UpdateNodes();
    if (steps.finish) ascent.Finish();
  }
}

}  // namespace

void AscendRows(const Parameters& parameters, RowSpan rows, const AscentOptions& options,
                LocalGraph& graph) {
  const auto propagates = [&](size_t row) {
    return options.only_propagates || rows[row].features.size() < options.propagate_below;
  };
  size_t alike = 1;
  while (alike < std::min(rows.size(), LocalGraph::kMaxRows) &&
         propagates(alike) == propagates(0)) {
    ++alike;
  }
  graph.Build(parameters, rows.subspan(0, alike), options.scope, hn::Lanes(kFloats));
  for (size_t layer = 0; layer < graph.num_layers(); ++layer) LayerPass(graph, layer).Start();
  if (options.only_propagates) return PropagateAndCount(graph);
  for (int pass = 0; propagates(0) && pass < kPropagations; ++pass) {
    Propagate(graph, {.first = pass == 0});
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
