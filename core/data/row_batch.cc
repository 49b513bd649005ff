#include "core/data/row_batch.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/base/random.h"

namespace beliefnet {
namespace {

bool StrictlyAscending(std::span<const FeatureId> features) {
  return std::ranges::adjacent_find(features, std::greater_equal()) == features.end();
}

bool AllPositive(std::span<const float> counts) {
  return std::ranges::all_of(counts, [](float count) { return count > 0 && std::isfinite(count); });
}

std::vector<Evidence> ReadEvidence(ByteReader& in, std::span<const FeatureId> present,
                                   size_t num_features, size_t num_causes) {
  std::vector<Evidence> evidence;
  for (uint64_t left = in.Read<uint32_t>(); left > 0 && in.ok(); --left) {
    const auto role = static_cast<Role>(in.Read<uint8_t>());
    const NodeId node{role, in.Read<uint32_t>()};
    const auto state = static_cast<State>(in.Read<uint8_t>());
    const bool possible = node.hidden() ? node.index < num_causes
                                        : node.index < num_features && state != State::kPresent &&
                                              !std::ranges::binary_search(present, node.index);
    in.Require(role <= Role::kHidden && state <= State::kUnobserved && possible &&
                   (evidence.empty() || evidence.back().node < node),
               "a row's evidence is invalid");
    evidence.push_back({node, state});
  }
  return evidence;
}

}  // namespace

double Row::TotalCount() const { return std::accumulate(counts.begin(), counts.end(), 0.0); }

uint64_t Row::Fingerprint() const {
  // A sum of scrambled entries has no chain of dependent multiplications.
  uint64_t sum = 0;
  for (size_t i = 0; i < features.size(); ++i) {
    sum += Scramble(uint64_t{features[i]} << 32 | std::bit_cast<uint32_t>(counts[i]));
  }
  for (const Evidence& item : evidence) {
    sum += StreamKey(item.node.index, item.node.role, item.state);
  }
  return StreamKey(sum, unlisted);
}

void RowBatch::Add(const Row& row) {
  if (StrictlyAscending(row.features) && AllPositive(row.counts)) {
    AddEntries(row.features, row.counts);
  } else {
    AddUnordered(row);
  }
  feature_starts_.push_back(features_.size());

  for (const Evidence& item : row.evidence) {
    const State implied = item.node.hidden() ? State::kUnobserved : row.unlisted;
    if (item.state != implied) evidence_.push_back(item);
  }
  const auto added = evidence_.begin() + static_cast<ptrdiff_t>(evidence_starts_.back());
  std::sort(added, evidence_.end());
  evidence_.erase(std::unique(added, evidence_.end()), evidence_.end());
  evidence_starts_.push_back(evidence_.size());
  unlisted_.push_back(row.unlisted);
}

// Loops over single short rows would spend their time mispredicting where each ends.
bool RowBatch::AddIfOrdered(std::span<const uint32_t> starts, std::span<const FeatureId> features,
                            std::span<const float> counts) {
  const uint32_t begin = starts.front();
  const uint32_t end = starts.back();
  // Ids may fail to rise only where a row begins.
  uint32_t falls = 0;
  for (size_t i = begin + 1; i < end; ++i) falls += features[i - 1] >= features[i];
  for (size_t row = 1; row + 1 < starts.size(); ++row) {
    const uint32_t i = starts[row];
    if (i > starts[row - 1] && i < end) falls -= features[i - 1] >= features[i];
  }
  if (!counts.empty()) counts = counts.subspan(begin, end - begin);
  if (falls > 0 || !AllPositive(counts)) return false;

  const size_t offset = features_.size() - begin;
  for (const uint32_t start : starts.subspan(1)) feature_starts_.push_back(offset + start);
  AddEntries(features.subspan(begin, end - begin), counts);
  evidence_starts_.resize(feature_starts_.size(), evidence_.size());
  unlisted_.resize(feature_starts_.size() - 1, State::kAbsent);
  return true;
}

void RowBatch::Append(const RowBatch& other) {
  for (size_t row = 1; row <= other.size(); ++row) {
    feature_starts_.push_back(features_.size() + other.feature_starts_[row]);
    evidence_starts_.push_back(evidence_.size() + other.evidence_starts_[row]);
  }
  AddEntries(other.features_, other.counts_);
  evidence_.insert(evidence_.end(), other.evidence_.begin(), other.evidence_.end());
  unlisted_.insert(unlisted_.end(), other.unlisted_.begin(), other.unlisted_.end());
}

void RowBatch::AddEntries(std::span<const FeatureId> features, std::span<const float> counts) {
  features_.insert(features_.end(), features.begin(), features.end());
  counts_.insert(counts_.end(), counts.begin(), counts.end());
  counts_.resize(features_.size(), 1.0f);
}

void RowBatch::AddUnordered(const Row& row) {
  // Each key is a feature above the bits of its count, so one integer sort orders both.
  std::vector<uint64_t> keys;
  keys.reserve(row.features.size());
  for (size_t i = 0; i < row.features.size(); ++i) {
    const float count = row.counts.empty() ? 1.0f : row.counts[i];
    if (count > 0) keys.push_back(uint64_t{row.features[i]} << 32 | std::bit_cast<uint32_t>(count));
  }
  std::ranges::sort(keys);
  for (const uint64_t key : keys) {
    const auto feature = static_cast<FeatureId>(key >> 32);
    const auto count = std::bit_cast<float>(static_cast<uint32_t>(key));
    if (features_.size() > feature_starts_.back() && features_.back() == feature) {
      counts_.back() += count;
    } else {
      features_.push_back(feature);
      counts_.push_back(count);
    }
  }
}

void RowBatch::Clear() {
  feature_starts_.resize(1);
  features_.clear();
  counts_.clear();
  evidence_starts_.resize(1);
  evidence_.clear();
  unlisted_.clear();
}

void RowBatch::Save(ByteWriter& out) const {
  out.Write<uint64_t>(size());
  for (size_t i = 0; i < size(); ++i) {
    const Row row = (*this)[i];
    out.WriteArray(row.features);
    out.WriteArray(row.counts);
    out.Write(static_cast<uint8_t>(row.unlisted));
    out.Write(static_cast<uint32_t>(row.evidence.size()));
    for (const Evidence& item : row.evidence) {
      out.Write(static_cast<uint8_t>(item.node.role));
      out.Write(item.node.index);
      out.Write(static_cast<uint8_t>(item.state));
    }
  }
}

absl::StatusOr<RowBatch> RowBatch::Load(ByteReader& in, size_t num_features, size_t num_causes) {
  RowBatch batch;
  for (uint64_t left = in.Read<uint64_t>(); left > 0 && in.ok(); --left) {
    const std::vector<FeatureId> features = in.ReadArray<FeatureId>();
    const std::vector<float> counts = in.ReadArray<float>();
    const auto unlisted = static_cast<State>(in.Read<uint8_t>());
    in.Require(counts.size() == features.size() && StrictlyAscending(features) &&
                   (features.empty() || features.back() < num_features) && AllPositive(counts) &&
                   (unlisted == State::kAbsent || unlisted == State::kUnobserved),
               "a row is invalid");
    const std::vector<Evidence> evidence = ReadEvidence(in, features, num_features, num_causes);
    if (in.ok()) batch.Add({features, counts, evidence, unlisted});
  }
  if (!in.ok()) return in.status();
  return batch;
}

RowBatch Shuffled(RowSpan rows, uint64_t key) {
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  Random(key).Shuffle<size_t>(order);
  RowBatch shuffled;
  for (const size_t row : order) shuffled.Add(rows[row]);
  return shuffled;
}

}  // namespace beliefnet
