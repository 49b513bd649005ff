#ifndef BELIEFNET_CORE_NOISY_OR_STRUCTURE_WINDOW_H_
#define BELIEFNET_CORE_NOISY_OR_STRUCTURE_WINDOW_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/cache_lines.h"
#include "core/base/work_context.h"
#include "core/noisy_or/training_state.h"

namespace beliefnet::noisy_or {

// The traces of one layer's nodes, as a sparse table that can be read by row or by node. Nodes are
// named by their index as a feature or a cause.
class WindowLayer {
 public:
  struct Entry {
    uint32_t node = 0;
    float on = 0;
    // The odds against the node being on, given its parents: high if nothing explains it.
    float odds = 0;
  };
  struct Posting {
    uint32_t row = 0;
    uint32_t entry = 0;
  };

  WindowLayer() = default;
  WindowLayer(const TrainingState& state, uint32_t layer, const WorkContext& work);

  uint32_t layer() const { return layer_; }
  size_t num_rows() const { return row_starts_.size() - 1; }
  size_t num_nodes() const { return totals_.size(); }
  NodeId Id(uint32_t node) const { return {layer_ > 0 ? Role::kHidden : Role::kObserved, node}; }

  std::span<const Entry> row(size_t row) const {
    return {entries_.data() + row_starts_[row], entries_.data() + row_starts_[row + 1]};
  }
  // Ascending by row.
  std::span<const Posting> postings(uint32_t node) const {
    return {postings_.data() + node_starts_[node], postings_.data() + node_starts_[node + 1]};
  }
  // Calls `visit(row, entry)` for each of those postings. Their entries lie far apart in memory.
  template <typename Visit>
  void ForEachEntry(uint32_t node, Visit visit) const {
    constexpr size_t kAhead = 16;
    const std::span<const Posting> all = postings(node);
    for (size_t i = 0; i < all.size(); ++i) {
      Prefetch(&entries_[all[std::min(i + kAhead, all.size() - 1)].entry]);
      visit(all[i].row, entries_[all[i].entry]);
    }
  }
  const Entry& entry(uint32_t entry) const { return entries_[entry]; }
  uint32_t IndexOf(const Entry& entry) const { return &entry - entries_.data(); }

  // The sum of `on` over the rows.
  float total(uint32_t node) const { return totals_[node]; }
  // How much of that is put down to the leak, with a bonus if it is more than the model expects.
  float unexplained(uint32_t node) const { return unexplained_[node]; }

  // Records a new parent that turns the entry's node on with `probability` in its row. Threads may
  // do so at once for different nodes.
  void Explain(uint32_t entry, float probability) {
    float& odds = entries_[entry].odds;
    odds = odds * (1 - probability) / (1 + odds * probability);
  }
  // Makes a node never on.
  void Drop(uint32_t node);

 private:
  void IndexNodes();
  void Calibrate(uint32_t node, float leak);

  uint32_t layer_ = 0;
  std::vector<uint32_t> row_starts_ = {0};
  std::vector<Entry> entries_;
  std::vector<uint32_t> node_starts_;
  std::vector<Posting> postings_;
  std::vector<float> totals_;
  std::vector<float> unexplained_;
};

// Layer 0, the features, comes first.
using Window = std::vector<WindowLayer>;

// Calls `body(index, worker)` for each index below `count`, in tasks large enough to be worth one.
template <typename Body>
void ParallelForEach(const WorkContext& work, size_t count, Body body) {
  const size_t tasks = std::min<size_t>(count, 128);
  work.ParallelFor(tasks, [&](size_t task, int worker) {
    for (size_t i = count * task / tasks; i < count * (task + 1) / tasks; ++i) body(i, worker);
  });
}

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STRUCTURE_WINDOW_H_
