#ifndef BELIEFNET_CORE_SBN_FLIP_TABLES_H_
#define BELIEFNET_CORE_SBN_FLIP_TABLES_H_

#include <cstddef>
#include <vector>

#include "core/base/work_context.h"
#include "core/kernels/gibbs_sweep.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// What a Gibbs sweep needs of the weights from one layer to the next, beyond the weights: see
// core/kernels/gibbs_sweep.h. It is a function of the weights alone and is never stored.
class FlipTable {
 public:
  // Parents are filled in blocks of this many, a cache line of by_child().
  static constexpr size_t kBlock = kernels::kMaxLanes;

  // Takes the shape of `map`, a generative one, without filling anything.
  void Reshape(const Matrix& map);
  size_t blocks() const { return summaries_.size(); }
  // Different blocks may be filled at the same time.
  void Fill(const Matrix& map, size_t block);

  const Matrix& turn_on() const { return turn_on_; }
  const Matrix& turn_off() const { return turn_off_; }
  // The weights, with a row for each child.
  const Matrix& by_child() const { return by_child_; }
  // Whether a weight is too large for the tables, so that sweeps must work in logarithms.
  bool overflows() const;
  size_t non_zero_weights() const;

 private:
  Matrix turn_on_;
  Matrix turn_off_;
  Matrix by_child_;
  std::vector<kernels::WeightSummary> summaries_;
};

// Table l belongs to generative[l], for every layer but the top one.
using FlipTables = std::vector<FlipTable>;

void FillTables(const Parameters& parameters, const WorkContext& work, FlipTables& tables);

// An edge whose weight is 0 does not count, so this shows the sparsity that a prior has reached.
size_t CountEdges(const FlipTables& tables);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_FLIP_TABLES_H_
