#ifndef BELIEFNET_CORE_NOISY_OR_ASCENT_H_
#define BELIEFNET_CORE_NOISY_OR_ASCENT_H_

// Coordinate ascent on the variational bound of Ji et al. (UAI 2019).
//
// Node i has the leak w_0i, the weight w_ki from each parent k, the sum W_i of the weights to its
// children that are not unobserved, and the probability q_i of being on. Its parents have shares
// r_ki that add up to 1. With
//
//   f(a) = log(1 - exp(-a))       u_ki = w_0i + w_ki / r_ki
//   G_ki = r_ki (f(u_ki) - f(w_0i))       H_ki = G_ki + w_ki
//   b_i  = w_0i + f(w_0i) - W_i + sum_k q_k H_ki
//
// the bound on a row's log-likelihood is
//
//   ELBO = sum_i [q_i b_i + entropy(q_i)] - sum of all leaks,
//
// to which a node with q_i = 0 adds nothing but its leak. The updates are
//
//   q_i  = sigmoid(b_i + sum over children l of q_l H_il)
//   r_ki proportional to q_k (G_ki - w_ki f'(u_ki)), starting from q_k w_ki.
//
// The gradient of the ELBO in a weight is count / weight - exposure. The exposure is q_k for an
// edge and 1 for a leak, and
//
//   count of an edge = w_ki q_i q_k (1 + f'(u_ki))
//   count of a leak  = w_0i q_i (1 + f'(w_0i) + sum_k q_k r_ki (f'(u_ki) - f'(w_0i))).

#include <cstddef>

#include "core/data/row_batch.h"
#include "core/noisy_or/local_graph.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

struct AscentOptions {
  Scope scope = Scope::kLocal;
  // Each round is `node_sweeps` sweeps over q and then `share_updates` updates of r.
  int rounds = 3;
  int node_sweeps = 1;
  int share_updates = 1;
  // Rows with fewer features than this start q from belief propagation. The ascent alone cannot
  // turn off a cause that others make needless, since the cause holds shares of their children.
  // Only long rows under weak edges end higher from the plain start.
  size_t propagate_below = 20;
  // Takes the counts from belief propagation (propagation-inl.h), with no ascent. The bound is
  // then only an estimate.
  bool only_propagates = false;
};

// Makes every row start from belief propagation if edges are strong. Takes a pass over the causes.
AscentOptions SuitedTo(const Parameters& parameters, AscentOptions options);

// Infers the first of `rows` and as many more as suits, and leaves the results in `graph`, which
// has an entry of `bounds` for each row taken. Runs on the best instruction set of the machine.
void Ascend(const Parameters& parameters, RowSpan rows, const AscentOptions& options,
            LocalGraph& graph);

// The calling thread's graph, which keeps its memory from one call to the next.
LocalGraph& ThreadLocalGraph();

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_ASCENT_H_
