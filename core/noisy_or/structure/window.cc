#include "core/noisy_or/structure/window.h"

#include <cmath>
#include <numeric>

namespace beliefnet::noisy_or {

WindowLayer::WindowLayer(const TrainingState& state, uint32_t layer, const WorkContext& work)
    : layer_(layer) {
  const Parameters& parameters = state.parameters;
  const size_t nodes = layer > 0 ? parameters.num_causes() : parameters.num_features();
  for (size_t row = 0; row < state.window.size(); ++row) {
    for (const Traces::Entry& traced : state.window[row]) {
      const NodeId id = NodeOf(traced.key);
      if (parameters.LayerOf(id) != layer) continue;
      if (layer == 0 && id.index < state.admitted_at.size() && row < state.admitted_at[id.index]) {
        continue;
      }
      entries_.push_back({id.index, traced.on, traced.odds});
    }
    row_starts_.push_back(entries_.size());
  }
  totals_.resize(nodes);
  unexplained_.resize(nodes);
  IndexNodes();
  ParallelForEach(work, nodes, [&](size_t node, int) {
    if (totals_[node] > 0) Calibrate(node, parameters.Leak(Id(node)));
  });
}

void WindowLayer::IndexNodes() {
  node_starts_.assign(num_nodes() + 1, 0);
  for (const Entry& entry : entries_) {
    ++node_starts_[entry.node + 1];
    totals_[entry.node] += entry.on;
  }
  std::partial_sum(node_starts_.begin(), node_starts_.end(), node_starts_.begin());
  std::vector<uint32_t> next = node_starts_;
  postings_.resize(entries_.size());
  for (uint32_t row = 0; row < num_rows(); ++row) {
    for (uint32_t entry = row_starts_[row]; entry < row_starts_[row + 1]; ++entry) {
      postings_[next[entries_[entry].node]++] = {row, entry};
    }
  }
}

// A node that has become more common than its leak says would seem to go with every cause. So its
// odds take in the extra leak d that fits the window best, which solves
//
//   F(d) = sum of on * (1 + odds) / (1 + d * odds) = rows.
//
// 1 / F is nearly linear in d, so Newton's method on it needs few steps.
void WindowLayer::Calibrate(uint32_t node, float leak) {
  const float rows = num_rows();
  float extra = 0;
  for (int step = 0; step < 4; ++step) {
    float value = 0;
    float slope = 0;
    ForEachEntry(node, [&](uint32_t /*row*/, const Entry& entry) {
      const float inverse = 1 / (1 + extra * entry.odds);
      const float term = entry.on * (1 + entry.odds) * inverse;
      value += term;
      slope += term * entry.odds * inverse;
    });
    unexplained_[node] = std::min(value * (leak + extra), totals_[node]);
    if (value < 1.1f * rows) break;
    extra = std::min(extra + (value / rows - 1) * value / slope, 1.0f);
  }
  if (extra == 0) return;
  unexplained_[node] *= 1 + std::log1p(extra / leak);
  for (const Posting& posting : postings(node)) Explain(posting.entry, extra);
}

void WindowLayer::Drop(uint32_t node) {
  for (const Posting& posting : postings(node)) entries_[posting.entry].on = 0;
  totals_[node] = unexplained_[node] = 0;
}

}  // namespace beliefnet::noisy_or
