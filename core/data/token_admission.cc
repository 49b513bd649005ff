#include "core/data/token_admission.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/base/checksum.h"
#include "core/base/random.h"

namespace beliefnet {
namespace {

constexpr uint32_t kKept = UINT32_MAX;  // In place of a member's count.
constexpr FeatureId kLeftOut = UINT32_MAX;
constexpr uint64_t kHalvingRows = 1 << 20;
constexpr size_t kMaxCandidates = 800'000;
constexpr int kEvictionDraws = 16;

uint64_t Hash(absl::string_view token) { return Checksum({token.data(), token.size()}); }

RowBatch Renumber(const RowBatch& rows, std::span<const FeatureId> new_ids) {
  RowBatch renumbered;
  std::vector<FeatureId> features;
  std::vector<float> counts;
  std::vector<Evidence> evidence;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row row = rows[i];
    features.clear();
    counts.clear();
    evidence.clear();
    for (size_t k = 0; k < row.features.size(); ++k) {
      if (new_ids[row.features[k]] == kLeftOut) continue;
      features.push_back(new_ids[row.features[k]]);
      counts.push_back(row.counts[k]);
    }
    for (Evidence item : row.evidence) {
      if (!item.node.hidden()) item.node.index = new_ids[item.node.index];
      if (item.node.index != kLeftOut) evidence.push_back(item);
    }
    renumbered.Add({features, counts, evidence, row.unlisted});
  }
  return renumbered;
}

}  // namespace

uint32_t TokenAdmission::MinRows() const {
  if (options_.min_rows) return *options_.min_rows;
  if (rows_seen_ < 100) return 1;
  if (rows_seen_ < 1000) return 2;
  return rows_seen_ < 5000 ? 3 : 5;
}

Vocabulary TokenAdmission::Start(const Vocabulary& seen, std::span<const std::string> kept,
                                 RowBatch& rows) {
  rows_seen_ = rows.size();
  std::vector<uint32_t> row_counts(seen.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    for (const FeatureId feature : rows[i].features) ++row_counts[feature];
  }
  std::vector<FeatureId> order(seen.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](FeatureId id) { return row_counts[id]; });
  // The default gives way when it would leave no token at all.
  const uint32_t commonest = order.empty() ? 1 : row_counts[order.front()];
  const uint32_t min_rows = options_.min_rows.value_or(std::min(MinRows(), commonest));

  Vocabulary vocabulary;
  for (const std::string& token : kept) {
    if (!vocabulary.Find(token)) Keep(vocabulary.Add(token));
  }
  std::vector<FeatureId> new_ids(seen.size(), kLeftOut);
  for (const FeatureId id : order) {
    const std::string token = seen.Name(id);
    if (const std::optional<FeatureId> member = vocabulary.Find(token)) {
      new_ids[id] = *member;
    } else if (row_counts[id] == 0) {
      continue;  // Rows have only called it absent or unobserved.
    } else if (row_counts[id] > options_.max_row_share * static_cast<double>(rows.size())) {
      too_common_.push_back(Hash(token));
    } else if (row_counts[id] >= min_rows && vocabulary.size() < options_.max_size) {
      new_ids[id] = vocabulary.Add(token);
      member_rows_.push_back(row_counts[id]);
    } else if (candidate_rows_.size() < kMaxCandidates) {
      candidate_rows_[Hash(token)] = row_counts[id];
    }
  }
  std::ranges::sort(too_common_);
  rows = Renumber(rows, new_ids);
  return vocabulary;
}

std::vector<FeatureId> TokenAdmission::Observe(RowSpan rows, std::span<const UnknownToken> unknown,
                                               Vocabulary& vocabulary) {
  for (size_t i = 0; i < rows.size(); ++i) {
    for (const FeatureId feature : rows[i].features) {
      if (member_rows_[feature] != kKept) ++member_rows_[feature];
    }
    if (++rows_seen_ % kHalvingRows == 0) Halve();
  }

  std::vector<FeatureId> admitted;
  absl::flat_hash_set<std::pair<uint32_t, uint64_t>> counted;
  for (const auto& [row, token] : unknown) {
    const uint64_t hash = Hash(token);
    if (!counted.emplace(row, hash).second || std::ranges::binary_search(too_common_, hash))
      continue;
    if (const std::optional<FeatureId> member = vocabulary.Find(token)) {
      ++member_rows_[*member];  // It was admitted earlier in this batch.
      continue;
    }
    while (candidate_rows_.size() > kMaxCandidates) Halve();
    const uint32_t count = ++candidate_rows_[hash];
    const std::optional<FeatureId> place = FindPlace(hash, count);
    if (!place) continue;
    if (*place == vocabulary.size()) {
      vocabulary.Add(token);
      member_rows_.push_back(count);
    } else {
      vocabulary.Replace(*place, token);
      member_rows_[*place] = count;
    }
    candidate_rows_.erase(hash);
    admitted.push_back(*place);
  }
  std::ranges::sort(admitted);
  admitted.erase(std::unique(admitted.begin(), admitted.end()), admitted.end());
  return admitted;
}

std::optional<FeatureId> TokenAdmission::FindPlace(uint64_t token_hash, uint32_t rows) const {
  if (rows < MinRows()) return std::nullopt;
  if (member_rows_.size() < options_.max_size) return member_rows_.size();
  Random random(StreamKey(token_hash, rows_seen_, rows));
  auto rarest = static_cast<FeatureId>(random.Below(member_rows_.size()));
  for (int draw = 1; draw < kEvictionDraws; ++draw) {
    const auto other = static_cast<FeatureId>(random.Below(member_rows_.size()));
    if (member_rows_[other] < member_rows_[rarest]) rarest = other;
  }
  return member_rows_[rarest] < rows ? std::optional(rarest) : std::nullopt;
}

void TokenAdmission::Keep(FeatureId feature) {
  if (feature >= member_rows_.size()) member_rows_.resize(size_t{feature} + 1);
  member_rows_[feature] = kKept;
}

void TokenAdmission::Halve() {
  for (uint32_t& count : member_rows_) {
    if (count != kKept) count /= 2;
  }
  for (auto& candidate : candidate_rows_) candidate.second /= 2;
  absl::erase_if(candidate_rows_, [](const auto& candidate) { return candidate.second == 0; });
}

void TokenAdmission::Save(ByteWriter& out) const {
  out.Write(rows_seen_);
  out.WriteArray(member_rows_);
  out.WriteArray(too_common_);
  // A hash table's order differs between processes.
  std::vector<std::pair<uint64_t, uint32_t>> sorted(candidate_rows_.begin(), candidate_rows_.end());
  std::ranges::sort(sorted);
  out.Write<uint64_t>(sorted.size());
  for (const auto& [hash, count] : sorted) {
    out.Write(hash);
    out.Write(count);
  }
}

absl::Status TokenAdmission::Load(ByteReader& in, size_t members) {
  rows_seen_ = in.Read<uint64_t>();
  member_rows_ = in.ReadArray<uint32_t>();
  too_common_ = in.ReadArray<uint64_t>();
  in.Require(member_rows_.size() == members && std::ranges::is_sorted(too_common_),
             "the token counts do not match the vocabulary");
  candidate_rows_.clear();
  for (auto left = in.Read<uint64_t>(); left > 0 && in.ok(); --left) {
    const auto hash = in.Read<uint64_t>();
    candidate_rows_[hash] = in.Read<uint32_t>();
  }
  return in.status();
}

}  // namespace beliefnet
