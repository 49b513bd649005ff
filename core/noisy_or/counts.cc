#include "core/noisy_or/counts.h"

#include <algorithm>

namespace beliefnet::noisy_or {

void Counts::Open(uint32_t key, size_t degree) {
  if (key >= slots_.size()) {
    touched_.resize(key / 64 + 1);
    slots_.resize(64 * touched_.size());
  }
  touched_[key / 64] |= uint64_t{1} << (key % 64);
  slots_[key] = {static_cast<uint32_t>(sums_.size()), static_cast<uint32_t>(kEdgeCounts + degree)};
  sums_.resize(sums_.size() + kEdgeCounts + degree);
}

void Counts::Add(const Counts& other) {
  // They are as a rule another thread's.
  if (!other.large()) Prefetch(std::span(other.sums_));
  other.ForEach([&](NodeId node, std::span<const Sum> record) {
    Sum* sums = Touch(node, record.size() - kEdgeCounts);
    for (size_t i = 0; i < record.size(); ++i) sums[i] += record[i];
  });
}

void Counts::Clear() {
  ForEach([&](NodeId node, std::span<const Sum>) { slots_[KeyOf(node)] = {}; });
  std::ranges::fill(touched_, 0);
  sums_.clear();
}

void Counts::Save(ByteWriter& out) const {
  std::vector<uint32_t> keys, sizes;
  std::vector<Sum> sums;
  ForEach([&](NodeId node, std::span<const Sum> record) {
    keys.push_back(KeyOf(node));
    sizes.push_back(record.size());
    sums.insert(sums.end(), record.begin(), record.end());
  });
  out.WriteArray(keys);
  out.WriteArray(sizes);
  out.WriteArray(sums);
}

void Counts::Load(ByteReader& in, const Parameters& parameters) {
  const auto keys = in.ReadArray<uint32_t>();
  const auto sizes = in.ReadArray<uint32_t>();
  const auto sums = in.ReadArray<Sum>();
  if (!in.Require(keys.size() == sizes.size(), "the number of counted nodes")) return;
  size_t next = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    const NodeId node = NodeOf(keys[i]);
    const bool valid =
        parameters.Has(node) && sizes[i] >= kEdgeCounts && sizes[i] <= sums.size() - next;
    if (!in.Require(valid, "the counts of a node")) return;
    std::copy_n(&sums[next], sizes[i], Touch(node, sizes[i] - kEdgeCounts));
    next += sizes[i];
  }
}

}  // namespace beliefnet::noisy_or
