#ifndef BELIEFNET_CORE_NOISY_OR_COUNTS_H_
#define BELIEFNET_CORE_NOISY_OR_COUNTS_H_

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/byte_codec.h"
#include "core/base/cache_lines.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// Sums over rows, kept only for the nodes that the rows touch.
//
// They are fixed-point numbers, whose addition is exact. However rows are split over threads,
// calls or machines, the sums have the same bits.
class Counts {
 public:
  // Two's complement. It is unsigned so that even forged sums cannot overflow.
  using Sum = uint64_t;
  // Only a forged model gives a value out of range, which counts as nothing.
  static Sum ToSum(float value) {
    return std::fabs(value) < 0x1p32f ? static_cast<int64_t>(value * kUnit) : 0;
  }
  static double ValueOf(Sum sum) { return static_cast<double>(static_cast<int64_t>(sum)) / kUnit; }

  // A node's record. Counts are those of ascent.h.
  enum Field {
    kLeakCount,
    kOn,  // The sum of q, which is the exposure of the node's outgoing edges.
    // For a cause, the part of that from blind rows: those whose unlisted features are unobserved.
    // For a feature, the rows in which it is unobserved, less all blind rows.
    kBlind,
    kEdgeCounts  // One for each parent, in order.
  };

  // The node's record, valid until the next call. One of another length is from before the node's
  // token was evicted, and is dropped.
  Sum* Touch(NodeId node, size_t degree) {
    const uint32_t key = KeyOf(node);
    if (key >= slots_.size() || slots_[key].size != kEdgeCounts + degree) Open(key, degree);
    return sums_.data() + slots_[key].start;
  }

  // Whether the records have outgrown the cache, so that it pays to Fetch many before Touch.
  bool large() const { return sums_.size() > 1 << 16; }
  void Fetch(NodeId node) const {
    const std::span<const Sum> record = Find(node);
    Prefetch(record.data());
    Prefetch(record.data() + record.size());
  }

  // Empty if the node is untouched.
  std::span<const Sum> Find(NodeId node) const {
    const uint32_t key = KeyOf(node);
    if (key >= slots_.size()) return {};
    return {sums_.data() + slots_[key].start, slots_[key].size};
  }

  // Calls `visit(NodeId, span<const Sum>)` for the touched nodes, or for those of one role, in an
  // order that does not depend on the order of touching.
  template <typename Visit>
  void ForEach(Visit visit) const {
    ForEachMasked(~uint64_t{0}, visit);
  }
  template <typename Visit>
  void ForEachCause(Visit visit) const {
    ForEachMasked(0xaaaaaaaaaaaaaaaa, visit);
  }

  void Add(const Counts& other);
  void Clear();
  void Save(ByteWriter& out) const;
  // Fails `in` unless every node is one of `parameters`.
  void Load(ByteReader& in, const Parameters& parameters);

 private:
  // Leaves room for 2^33 in all, and resolves a count of one in a billion.
  static constexpr float kUnit = 0x1p30f;

  struct Slot {
    uint32_t start = 0;
    uint32_t size = 0;
  };

  void Open(uint32_t key, size_t degree);

  template <typename Visit>
  void ForEachMasked(uint64_t mask, Visit visit) const {
    for (size_t word = 0; word < touched_.size(); ++word) {
      for (uint64_t bits = touched_[word] & mask; bits != 0; bits &= bits - 1) {
        const NodeId node = NodeOf(64 * word + std::countr_zero(bits));
        visit(node, Find(node));
      }
    }
  }

  std::vector<Slot> slots_;        // By key.
  std::vector<uint64_t> touched_;  // A bit for each key.
  std::vector<Sum> sums_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_COUNTS_H_
