#include "core/noisy_or/traces.h"

#include <algorithm>
#include <utility>

namespace beliefnet::noisy_or {

void Traces::Add(uint64_t rank, std::span<const Entry> entries) {
  rows_.push_back(
      {rank, static_cast<uint32_t>(entries_.size()), static_cast<uint32_t>(entries.size())});
  entries_.insert(entries_.end(), entries.begin(), entries.end());
}

void Traces::Fill(const Traces& other, Capacity capacity) {
  std::vector<Header> rows = other.rows_;
  std::ranges::stable_sort(rows, {}, &Header::rank);
  for (const Header& row : rows) {
    if (Reaches(capacity)) return;
    Add(row.rank, {other.entries_.data() + row.start, row.size});
  }
}

void Traces::Merge(const Traces& other, Capacity capacity) {
  for (size_t row = 0; row < other.size(); ++row) Add(other.rows_[row].rank, other[row]);
  Limit(capacity);
}

void Traces::Limit(Capacity capacity) {
  if (!Reaches({2 * capacity.rows, 2 * capacity.entries})) return;
  Traces sample;
  sample.Fill(*this, capacity);
  *this = std::move(sample);
}

void Traces::Clear() {
  rows_.clear();
  entries_.clear();
}

void Traces::Save(ByteWriter& out) const {
  std::vector<uint64_t> ranks;
  std::vector<uint32_t> sizes, keys;
  std::vector<float> on, odds;
  for (const Header& row : rows_) {
    ranks.push_back(row.rank);
    sizes.push_back(row.size);
  }
  for (const Entry& entry : entries_) {
    keys.push_back(entry.key);
    on.push_back(entry.on);
    odds.push_back(entry.odds);
  }
  out.WriteArray(ranks);
  out.WriteArray(sizes);
  out.WriteArray(keys);
  out.WriteArray(on);
  out.WriteArray(odds);
}

void Traces::Load(ByteReader& in, const Parameters& parameters) {
  const auto ranks = in.ReadArray<uint64_t>();
  const auto sizes = in.ReadArray<uint32_t>();
  const auto keys = in.ReadArray<uint32_t>();
  const auto on = in.ReadArray<float>();
  const auto odds = in.ReadArray<float>();
  if (!in.Require(
          ranks.size() == sizes.size() && keys.size() == on.size() && keys.size() == odds.size(),
          "the sizes of row traces")) {
    return;
  }
  size_t next = 0;
  for (size_t row = 0; row < ranks.size(); ++row) {
    if (!in.Require(sizes[row] <= keys.size() - next, "the length of a row trace")) return;
    rows_.push_back({ranks[row], static_cast<uint32_t>(next), sizes[row]});
    for (const size_t end = next + sizes[row]; next < end; ++next) {
      const bool valid = parameters.Has(NodeOf(keys[next])) && on[next] > 0 && on[next] <= 1 &&
                         odds[next] >= 0 && odds[next] <= 2 / kMinWeight;
      if (!in.Require(valid, "an entry of a row trace")) return;
      entries_.push_back({keys[next], on[next], odds[next]});
    }
  }
}

}  // namespace beliefnet::noisy_or
