#ifndef BELIEFNET_TESTS_REFERENCE_NOISY_OR_BOUND_H_
#define BELIEFNET_TESTS_REFERENCE_NOISY_OR_BOUND_H_

// The variational method of Ji et al. (UAI 2019) as the paper writes it, in scalar double
// precision: the oracle for the vectorised learner, and the baseline for its speed.

#include <cstddef>
#include <utility>
#include <vector>

#include "core/data/row_batch.h"
#include "core/network.h"

namespace beliefnet::reference {

// Weights, not probabilities. Causes come first among the nodes.
struct NoisyOrWeights {
  struct Edge {
    size_t parent = 0;
    double weight = 0;
  };

  // Every value of `network` is set, above 0 and below 1.
  explicit NoisyOrWeights(const Network& network);
  // Must be called after any change to an edge.
  void SumOutgoing();

  size_t causes = 0;
  std::vector<double> leaks;
  std::vector<std::vector<Edge>> parents;
  std::vector<double> outgoing;
  std::vector<int> heights;
};

// The bound of one row whose features are all observed, with its q and r.
class NoisyOrBound {
 public:
  struct Node {
    size_t index = 0;
    double q = 1;
    std::vector<size_t> parents;  // Places in `nodes`, in the order of the weights' parents.
    std::vector<double> shares;
    std::vector<double> gains;  // G, for the shares as they stood at the last Refresh.
    std::vector<std::pair<size_t, size_t>> children;  // A place, and which parent of it this is.
  };

  // Infers the ancestors of the present features, or all causes if `full`. The shares start in
  // proportion to the weights. `weights` outlives this object.
  NoisyOrBound(const NoisyOrWeights& weights, const Row& row, bool full, double starting_q = 0.5);

  // Straight from the definition, over every node of the network.
  double Value() const;

  void UpdateQ(Node& node);
  void UpdateShares(Node& node);
  // Must be called after `shares` is changed by hand.
  void Refresh(Node& node);
  // Sweeps go from the lowest causes upward.
  void Run(int rounds, int node_sweeps, int share_updates);

  // Adds the gradient of the bound to `gradient`, which has the shape of the weights. The terms
  // -q_k and -1 that every edge and leak has are left to MeanGradient, which finds the sums of q in
  // `outgoing`.
  void AddGradient(NoisyOrWeights& gradient) const;

  std::vector<Node> nodes;  // Features, then causes from the lowest.

 private:
  const NoisyOrWeights& weights_;
};

// Gives a row's starting q.
using Start = double (*)(const Row&);
inline double EvenStart(const Row&) { return 0.5; }

// The mean over `rows` of the bound's gradient, after the given schedule.
NoisyOrWeights MeanGradient(const NoisyOrWeights& weights, RowSpan rows, int rounds,
                            int node_sweeps, int share_updates, Start start = EvenStart);

// One step of the paper's training, on its schedule of 10 rounds of 10 sweeps and 10 updates.
void PaperStep(RowSpan rows, double learning_rate, double edge_preconditioner,
               NoisyOrWeights& weights, Start start = EvenStart);

}  // namespace beliefnet::reference

#endif  // BELIEFNET_TESTS_REFERENCE_NOISY_OR_BOUND_H_
