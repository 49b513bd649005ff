#ifndef BELIEFNET_CORE_NOISY_OR_STRUCTURE_EDGE_SEARCH_H_
#define BELIEFNET_CORE_NOISY_OR_STRUCTURE_EDGE_SEARCH_H_

// Finds the missing edges of one node in a window, at a cost that follows its co-occurrences.
//
// Let the parent be on with probability q_t in row t, for an exposure D = sum of q_t, and let the
// child be on with probability x_t, against odds o_t. With c_t = q_t x_t and n = sum of c_t, an
// edge of probability p raises the log-likelihood by
//
//   gain(p) = sum of c_t log(1 + p o_t) + (D - n) log(1 - p).
//
// Putting the mean of the odds in place of each gives an upper bound with a closed-form maximum.
// The bound needs two sums for each pair, and few pairs pass it to be fitted exactly.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/noisy_or/structure/window.h"

namespace beliefnet::noisy_or {

// A row in which both ends of an edge may be on.
struct Sighting {
  float parent_q = 0;
  uint32_t entry = 0;  // The child's.
};

struct Candidate {
  uint32_t node = 0;  // The other end of the edge.
  float exposure = 0;
  float probability = 0;
  float gain = 0;
  std::vector<Sighting> sightings;

  // Sets the probability and the gain from the odds as they now stand.
  void Fit(const WindowLayer& children);
};

// Holds one thread's scratch space, apart from its neighbours' in the cache.
class alignas(128) EdgeSearch {
 public:
  struct Limits {
    float least_gain = 0;
    size_t most = 0;
  };

  // Returns the best fitted candidates, best first, valid until the next call.
  //
  // `pairs(visit)` calls `visit(node, parent_q, child_entry)` for each sighting with any node below
  // `nodes`. `exposure(node)` is D for that pair, or 0 to rule it out.
  template <typename Pairs, typename Exposure>
  std::span<Candidate> Find(const WindowLayer& children, size_t nodes, Limits limits, Pairs pairs,
                            Exposure exposure) {
    if (sums_.size() < nodes) {
      sums_.resize(nodes);
      touched_.resize(nodes + 1);
      slots_.resize(nodes);
    }
    size_t touched = 0;
    pairs([&](uint32_t node, float parent_q, const WindowLayer::Entry& child) {
      Sums& sums = sums_[node];
      touched_[touched] = node;
      touched += sums.count == 0;
      const float count = parent_q * child.on + kTouch;
      sums.count += count;
      sums.odds += count * child.odds;
    });
    bounds_.clear();
    for (const uint32_t node : std::span(touched_).first(touched)) {
      if (sums_[node].count >= kLeastCount) Screen(node, exposure(node), limits.least_gain);
      sums_[node] = {};
    }
    if (!Shortlist(limits.most)) return {};
    pairs([&](uint32_t node, float parent_q, const WindowLayer::Entry& child) {
      if (slots_[node] == 0) return;
      candidates_[slots_[node] - 1].sightings.push_back({parent_q, children.IndexOf(child)});
    });
    return FitShortlist(children, limits);
  }

 private:
  // Keeps the count of a touched node above 0.
  static constexpr float kTouch = 1e-12f;
  // One or two rows are no evidence, however unlikely their nodes.
  static constexpr float kLeastCount = 2.2f;

  struct Sums {
    float count = 0;
    float odds = 0;
  };
  struct Bound {
    uint32_t node = 0;
    float exposure = 0;
    float gain = 0;
  };

  void Screen(uint32_t node, float exposure, float least_gain);
  bool Shortlist(size_t most);
  std::span<Candidate> FitShortlist(const WindowLayer& children, Limits limits);

  std::vector<Sums> sums_;
  std::vector<uint32_t> touched_;
  std::vector<uint32_t> slots_;  // By node: 1 plus its place on the shortlist, or 0.
  std::vector<Bound> bounds_;
  std::vector<Candidate> candidates_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STRUCTURE_EDGE_SEARCH_H_
