#include "core/noisy_or/ascent.h"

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

HWY_INLINE Vector All(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector Load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void Store(Vector values, float* to) { hn::StoreU(values, Floats(), to); }
HWY_INLINE Vector Gather(const float* table, const int32_t* cells) {
  return hn::GatherIndex(Floats(), table, hn::LoadU(Ints(), cells));
}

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
  const Vector on = hn::Mul(q, hn::Log(Floats(), hn::Max(q, All(kTiny))));
  return hn::Neg(hn::MulAdd(rest, hn::Log(Floats(), hn::Max(rest, All(kTiny))), on));
}

// One block's view of its graph.
class BlockAscent {
 public:
  HWY_INLINE BlockAscent(LocalGraph& graph, const Block& block)
      : graph_(graph),
        block_(block),
        node_(block.first_node),
        end_(block.degree * hn::Lanes(Floats())),
        parent_cell_(graph.edges.parent_cell.data() + block.first_edge),
        weight_(graph.edges.weight.data() + block.first_edge),
        pull_(graph.edges.pull.data() + block.first_edge),
        effect_(graph.edges.effect.data() + block.first_edge),
        parent_q_(graph.edges.parent_q.data()) {}

  HWY_INLINE void Start() {
    const Vector leak = Load(&graph_.nodes.leak[node_]);
    const Vector probability = Probability(leak);
    Store(hn::Div(All(1), probability), &graph_.nodes.inverse_leak_probability[node_]);
    Store(hn::Add(leak, hn::Log(Floats(), probability)), &graph_.nodes.leak_odds[node_]);
    for (size_t j = 0; j < end_; j += Step()) Store(Load(weight_ + j), pull_ + j);
  }

  // Updates r and returns the sum of q_k H_ki. `visit` sees each edge's position, q_k, r_ki and
  // 1 + f'(u_ki).
  template <typename Visit>
  HWY_INLINE Vector UpdateShares(Visit visit) {
    Vector total = All(kTiny);
    for (size_t j = 0; j < end_; j += Step()) {
      const Vector q = Gather(graph_.cell_q.data(), parent_cell_ + j);
      Store(q, parent_q_ + j);
      total = hn::MulAdd(hn::Max(q, All(kLeastQ)), Load(pull_ + j), total);
    }
    const Vector inverse_total = hn::Div(All(1), total);
    const Vector leak = Load(&graph_.nodes.leak[node_]);
    const Vector inverse_leak_probability = Load(&graph_.nodes.inverse_leak_probability[node_]);
    Vector from_parents = All(0);
    for (size_t j = 0; j < end_; j += Step()) {
      const Vector q = Load(parent_q_ + j);
      const Vector weight = Load(weight_ + j);
      const Vector share =
          hn::Mul(hn::Mul(hn::Max(q, All(kLeastQ)), Load(pull_ + j)), inverse_total);
      const Vector activation = hn::Add(leak, hn::Div(weight, hn::Max(share, All(kTiny))));
      const Vector probability = Probability(hn::Min(activation, All(kMaxActivation)));
      const Vector log_ratio = hn::Log(Floats(), hn::Mul(probability, inverse_leak_probability));
      const Vector effect = hn::MulAdd(share, log_ratio, weight);
      const Vector slope = hn::Div(All(1), probability);
      const Vector pull = hn::NegMulAdd(weight, slope, effect);
      Store(hn::Max(pull, hn::Mul(weight, All(kLeastPullPerWeight))), pull_ + j);
      Store(effect, effect_ + j);
      from_parents = hn::MulAdd(q, effect, from_parents);
      visit(j, q, share, slope);
    }
    return from_parents;
  }

  HWY_INLINE Vector FromParents() const {
    Vector sum = All(0);
    for (size_t j = 0; j < end_; j += Step()) {
      sum = hn::MulAdd(Gather(graph_.cell_q.data(), parent_cell_ + j), Load(effect_ + j), sum);
    }
    return sum;
  }

  // Updates q from the parents and the children's messages, and sends messages to the parents.
  HWY_INLINE void UpdateNodes(Vector from_parents) {
    float* HWY_RESTRICT messages = graph_.cell_message.data();
    float* HWY_RESTRICT q = &graph_.nodes.q[node_];
    Vector new_q = Load(&graph_.nodes.least_q[node_]);
    if (block_.hidden) {
      const int32_t* cells = &graph_.nodes.cell[node_];
      new_q = hn::Max(new_q, Sigmoid(hn::Add(OwnLogit(from_parents), Gather(messages, cells))));
      Store(new_q, q);
      for (uint32_t lane = 0; lane < block_.size; ++lane) {
        graph_.cell_q[cells[lane]] = q[lane];
        messages[cells[lane]] = 0;
      }
    } else {
      Store(new_q, q);
    }
    for (uint32_t lane = 0; lane < block_.size; ++lane) {
      const size_t end = graph_.nodes.degree[node_ + lane] * Step();
      for (size_t j = lane; j < end; j += Step()) messages[parent_cell_[j]] += q[lane] * effect_[j];
    }
  }

  // Updates r a last time, and finds the counts and the block's terms of the bound.
  HWY_INLINE void Finish() {
    const Vector q = Load(&graph_.nodes.q[node_]);
    const Vector leak = Load(&graph_.nodes.leak[node_]);
    Vector activation = leak;
    Vector leak_share = All(1);
    Vector leak_slope = All(0);
    const Vector from_parents =
        UpdateShares([&](size_t j, Vector parent_q, Vector share, Vector slope) HWY_ATTR {
          const Vector weight = hn::Mul(parent_q, Load(weight_ + j));
          activation = hn::Add(activation, weight);
          leak_share = hn::NegMulAdd(parent_q, share, leak_share);
          leak_slope = hn::MulAdd(hn::Mul(parent_q, share), slope, leak_slope);
          Store(hn::Mul(hn::Mul(weight, q), slope), effect_ + j);
        });
    leak_slope = hn::MulAdd(hn::Max(leak_share, All(0)),
                            Load(&graph_.nodes.inverse_leak_probability[node_]), leak_slope);
    Store(hn::Mul(hn::Mul(leak, q), leak_slope), &graph_.nodes.leak_count[node_]);
    Store(activation, &graph_.nodes.activation[node_]);

    float* terms = &graph_.nodes.bound[node_];
    Store(hn::MulAdd(q, OwnLogit(from_parents), block_.hidden ? Entropy(q) : All(0)), terms);
    for (uint32_t lane = 0; lane < block_.size; ++lane) {
      graph_.bounds[graph_.nodes.row[node_ + lane]] += terms[lane];
    }
  }

 private:
  static HWY_INLINE size_t Step() { return hn::Lanes(Floats()); }

  // b_i.
  HWY_INLINE Vector OwnLogit(Vector from_parents) const {
    return hn::Add(from_parents, hn::Sub(Load(&graph_.nodes.leak_odds[node_]),
                                         Load(&graph_.nodes.outgoing[node_])));
  }

  LocalGraph& graph_;
  const Block& block_;
  const size_t node_;
  const size_t end_;
  const int32_t* HWY_RESTRICT parent_cell_;
  const float* HWY_RESTRICT weight_;
  float* HWY_RESTRICT pull_;
  float* HWY_RESTRICT effect_;
  float* HWY_RESTRICT parent_q_;
};

// One pass from the features upward. A node's shares depend on its parents' q alone, which the
// pass has not reached, so updating both in one pass equals updating all shares first.
HWY_NOINLINE void Pass(LocalGraph& graph, bool shares, bool nodes) {
  for (const Block& block : graph.blocks) {
    BlockAscent ascent(graph, block);
    const Vector from_parents =
        shares ? ascent.UpdateShares([](size_t, Vector, Vector, Vector) HWY_ATTR {})
               : ascent.FromParents();
    if (nodes) ascent.UpdateNodes(from_parents);
  }
}

}  // namespace

void AscendRows(const Parameters& parameters, RowSpan rows, const AscentOptions& options,
                LocalGraph& graph) {
  graph.Build(parameters, rows, options.scope, hn::Lanes(Floats()));
  for (const Block& block : graph.blocks) BlockAscent(graph, block).Start();
  // A round's last update of r is made by the next pass.
  for (int round = 0; round < options.rounds; ++round) {
    for (int sweep = 0; sweep < options.node_sweeps; ++sweep) Pass(graph, sweep == 0, true);
    for (int update = 1; update < options.share_updates; ++update) Pass(graph, true, false);
  }
  for (const Block& block : graph.blocks) BlockAscent(graph, block).Finish();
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

LocalGraph& ThreadLocalGraph() {
  thread_local LocalGraph graph;
  return graph;
}

}  // namespace beliefnet::noisy_or
#endif  // HWY_ONCE
