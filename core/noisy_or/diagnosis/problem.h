#ifndef BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PROBLEM_H_
#define BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PROBLEM_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "core/data/node.h"

namespace beliefnet::noisy_or {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// log(1 - exp(-weight)): the log-probability that an input of `weight` turns a node on.
inline double LogOn(double weight) { return std::log(-std::expm1(-weight)); }

// log(exp(a) + exp(b)), either of which may be minus infinity.
double LogAdd(double a, double b);

// What one row leaves open, as a small noisy-OR network. With x_i = leak_i + sum_k w_ki z_k,
//
//   P(evidence, z) = exp(log_scale) * prod_i (z_i ? (1 - exp(-x_i)) exp(-cost_i) : exp(-x_i)),
//
// where z_i = 1 for every present node. An absent node does not appear: exp(-x_i) factorises, and
// so it only adds to the costs of its parents. The state with every node on is possible.
struct Problem {
  struct Node {
    uint32_t graph_node = 0;
    double leak = 0;
    double cost = 0;  // Finite.
    // A present node has no children. A present cause acts on each of its children through a
    // stand-in of its own: a root with an infinite leak and the cause's `graph_node`.
    bool present = false;
  };
  struct Edge {
    uint32_t parent = 0;
    uint32_t child = 0;
    double weight = 0;  // Above 0.
  };
  // A cause that the problem answers for.
  struct Member {
    CauseId cause = 0;
    std::optional<uint32_t> node;  // Unset if the evidence rules the cause out.
  };

  // The indices in `edges` of those that enter, or leave, a node.
  std::span<const uint32_t> in(uint32_t node) const {
    return {in_edges.data() + in_starts[node], in_edges.data() + in_starts[node + 1]};
  }
  std::span<const uint32_t> out(uint32_t node) const {
    return {out_edges.data() + out_starts[node], out_edges.data() + out_starts[node + 1]};
  }
  uint32_t size() const { return nodes.size(); }
  // Null if the cause is not a member.
  const Member* Find(CauseId cause) const;
  // Fills `in_edges`, `out_starts` and `out_edges` from `edges`.
  void IndexEdges();

  std::vector<Node> nodes;  // Parents before children.
  std::vector<Edge> edges;  // Ascending by child.
  std::vector<uint32_t> in_starts = {0};
  std::vector<uint32_t> in_edges;
  std::vector<uint32_t> out_starts;
  std::vector<uint32_t> out_edges;
  std::vector<Member> members;  // Ascending by cause.
  double log_scale = 0;
};

// A weight on a node of a problem.
struct NodeWeight {
  uint32_t node = 0;
  double weight = 0;
};

// How much a method is asked to find.
enum class Detail {
  kEvidence,   // log P(evidence) alone.
  kMarginals,  // Solution::marginals too.
  kFirings,    // Solution::fired and Solution::unprompted too.
};

// What any method finds out about a problem's posterior. An edge "fires" when its parent is on and
// its coin comes up; a node is on when its leak or one of its edges fires.
struct Solution {
  // For each node, the probability that it is on.
  std::vector<double> marginals;
  // Only if asked for. For each edge, the probability that it fires; for each node, the
  // probability that it is on although none of its edges fires.
  std::vector<double> fired;
  std::vector<double> unprompted;
  // E[exp(-sum of weight * z)] over distinct nodes: the chance that they leave a further leaf off.
  // It is empty, or returns nothing, when treating the nodes as independent is the best on offer.
  std::function<std::optional<double>(std::span<const NodeWeight>)> silence;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_DIAGNOSIS_PROBLEM_H_
