// Belief propagation on a local graph. Weights and q are as in ascent.h, and p = 1 - exp(-w).
//
// Parent k tells child i the probability u_k that it is on, leaving out what i has told it. The
// parents then leave i off with probability A = (1 - p_0i) prod_k (1 - u_k p_ki). If its children
// alone put i on with probability s, then what lies below it has the likelihood
//
//   Z = s (1 - A) + (1 - s) A,     q_i = s (1 - A) / Z,
//
// and its message m_ki to k is Z with u_k = 1 over Z with u_k = 0. Once messages have settled,
//
//   count of an edge = w_ki u_k s / Z        count of a leak = w_0i s / Z
//   log P(evidence)  = sum_i log(Z / (1 - s)) - sum over edges of log(u_k m_ki + 1 - u_k),
//
// which is Bethe's estimate. All of it is exact on a graph without loops.
#if defined(BELIEFNET_CORE_NOISY_OR_PROPAGATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef BELIEFNET_CORE_NOISY_OR_PROPAGATION_INL_H_
#undef BELIEFNET_CORE_NOISY_OR_PROPAGATION_INL_H_
#else
#define BELIEFNET_CORE_NOISY_OR_PROPAGATION_INL_H_
#endif

#include "core/noisy_or/layer_pass-inl.h"

HWY_BEFORE_NAMESPACE();
namespace beliefnet::noisy_or::HWY_NAMESPACE {

struct PropagationSteps {
  bool first = false;
  // Averages each message with the last one, or rival causes would flip on and off together.
  bool damp = false;
  bool finish = false;
};

// Here `slope_` holds each edge's p, `share_` its m and `parent_q_` its u.
class LayerPropagation : public LayerPass {
 public:
  using LayerPass::LayerPass;

  void Propagate(PropagationSteps steps) {
    const size_t begin = Begin(blocks_.front());
    const size_t end = End(blocks_.back());
    for (size_t j = begin; j < end; j += Step()) {
      if (steps.first) {
        Store(hn::Min(Probability(Load(weight_ + j)), All(kMostProbability)), slope_ + j);
      } else {
        const Floats q = Load(parent_q_ + j);
        Store(hn::Div(q, hn::MulAdd(hn::Sub(All(1), q), Load(share_ + j), q)), parent_q_ + j);
      }
    }
    for (const Block& block : blocks_) Update(block, steps);
    for (size_t j = begin; j < end; j += Step()) {
      Store(hn::Add(Log(Load(share_ + j)), Load(weight_ + j)), effect_ + j);
    }
    Send([](size_t) { return 1.0f; });
    if (!steps.finish) return;
    for (const Block& block : blocks_) Count(block);
    SumBounds();
  }

 private:
  // These keep products clear of denormal numbers, and divisors above 0.
  static constexpr float kLeastOff = 1e-20f;
  static constexpr float kMostProbability = 1 - 1e-6f;

  HWY_INLINE void Update(const Block& block, PropagationSteps steps) {
    const size_t i = block.first_node;
    const size_t end = End(block);
    Floats s = Load(&nodes_.least_q[i]);
    // For a node that is known to be on, this is the log-likelihood of its children.
    Floats logit = All(0);
    if (block.hidden) {
      const Floats messages = Gather(graph_.cell_message.data(), &nodes_.cell[i]);
      logit = hn::Sub(messages, Load(&nodes_.outgoing[i]));
      logit = hn::IfThenElse(hn::Eq(s, All(1)), logit, hn::Max(logit, All(-kMaxLogit)));
      s = hn::Max(s, Sigmoid(logit));
    }
    const Floats leak = Load(&nodes_.leak_probability[i]);
    const auto on = [&](Floats off) HWY_ATTR { return hn::Max(hn::Sub(All(1), off), leak); };
    const auto likelihood = [&](Floats off) HWY_ATTR {
      return hn::MulAdd(hn::Sub(All(1), s), off, hn::Mul(s, on(off)));
    };
    const auto miss = [&](size_t j) HWY_ATTR {
      return hn::NegMulAdd(Load(parent_q_ + j), Load(slope_ + j), All(1));
    };
    Floats off = hn::Max(hn::Sub(All(1), leak), All(0));
    for (size_t j = Begin(block); j < end; j += Step()) {
      off = hn::Max(hn::Mul(off, miss(j)), All(kLeastOff));
    }
    Store(hn::Div(hn::Mul(s, on(off)), likelihood(off)), &nodes_.q[i]);
    for (size_t j = Begin(block); j < end; j += Step()) {
      const Floats without = hn::Div(off, miss(j));
      const Floats with = hn::NegMulAdd(without, Load(slope_ + j), without);
      const Floats message = hn::Div(likelihood(with), likelihood(without));
      Store(steps.damp ? hn::Mul(hn::Sqrt(message), hn::Sqrt(Load(share_ + j))) : message,
            share_ + j);
    }
    if (!steps.finish) return;
    // Count takes s / Z from `leak_count`. A row's sum starts from minus every leak.
    const Floats rate = hn::Div(s, likelihood(off));
    Store(rate, &nodes_.leak_count[i]);
    Store(hn::Div(off, on(off)), &nodes_.odds[i]);
    Store(hn::Sub(hn::Add(Load(&nodes_.leak[i]), logit), Log(rate)), &nodes_.bound[i]);
  }

  HWY_INLINE void Count(const Block& block) {
    const size_t i = block.first_node;
    const Floats rate = Load(&nodes_.leak_count[i]);
    Floats estimate = Load(&nodes_.bound[i]);
    for (size_t j = Begin(block), end = End(block); j < end; j += Step()) {
      const Floats u = Load(parent_q_ + j);
      estimate = hn::Sub(estimate, Log(hn::MulAdd(u, Load(share_ + j), hn::Sub(All(1), u))));
      Store(hn::Mul(hn::Mul(Load(weight_ + j), u), rate), effect_ + j);
    }
    Store(estimate, &nodes_.bound[i]);
    Store(hn::Mul(Load(&nodes_.leak[i]), rate), &nodes_.leak_count[i]);
  }
};

// One pass from the features upward.
inline HWY_NOINLINE void Propagate(LocalGraph& graph, PropagationSteps steps) {
  for (size_t layer = 0; layer < graph.num_layers(); ++layer) {
    LayerPropagation propagation(graph, layer);
    propagation.GatherParents();
    propagation.Propagate(steps);
  }
}

// A whole E-step, for a graph with no edges between causes.
inline void PropagateAndCount(LocalGraph& graph) {
  constexpr int kPasses = 6;
  for (int pass = 0; pass < kPasses; ++pass) {
    Propagate(graph, {.first = pass == 0, .damp = pass > 1, .finish = pass + 1 == kPasses});
  }
}

}  // namespace beliefnet::noisy_or::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // BELIEFNET_CORE_NOISY_OR_PROPAGATION_INL_H_
