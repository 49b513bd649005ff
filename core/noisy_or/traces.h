#ifndef BELIEFNET_CORE_NOISY_OR_TRACES_H_
#define BELIEFNET_CORE_NOISY_OR_TRACES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/byte_codec.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// What the E-step found in some rows: the nodes that were on, and how well their parents foresaw
// it. Counts speak only of edges that exist; structure learning finds the missing ones in traces.
//
// Each row has a random rank. The rows of lowest rank are a uniform sample, and the same one
// however the rows were split up and merged.
class Traces {
 public:
  struct Entry {
    uint32_t key = 0;  // Of the node.
    float on = 0;      // Its q.
    float odds = 0;    // Against its being on, given its parents: high if nothing explains it.
  };
  // A sample ends with the row that reaches either number.
  struct Capacity {
    size_t rows = 0;
    size_t entries = 0;
  };

  size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  uint64_t bytes() const { return rows_.size() * sizeof(Header) + entries_.size() * sizeof(Entry); }
  bool Reaches(Capacity capacity) const {
    return size() >= capacity.rows || entries_.size() >= capacity.entries;
  }
  std::span<const Entry> operator[](size_t row) const {
    return {entries_.data() + rows_[row].start, rows_[row].size};
  }
  std::span<Entry> operator[](size_t row) {
    return {entries_.data() + rows_[row].start, rows_[row].size};
  }

  void Add(uint64_t rank, std::span<const Entry> entries);
  // Adds the rows of `other`, lowest rank first, until this reaches `capacity`.
  void Fill(const Traces& other, Capacity capacity);
  // Adds all rows of `other`, and then keeps memory within a small multiple of `capacity`.
  void Merge(const Traces& other, Capacity capacity);
  void Limit(Capacity capacity);
  void Clear();

  void Save(ByteWriter& out) const;
  // Fails `in` unless every node is one of `parameters`.
  void Load(ByteReader& in, const Parameters& parameters);

 private:
  struct Header {
    uint64_t rank = 0;
    uint32_t start = 0;
    uint32_t size = 0;
  };

  std::vector<Header> rows_;
  std::vector<Entry> entries_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_TRACES_H_
