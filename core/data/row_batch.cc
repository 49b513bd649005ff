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
    features_.insert(features_.end(), row.features.begin(), row.features.end());
    counts_.insert(counts_.end(), row.counts.begin(), row.counts.end());
    counts_.resize(features_.size(), 1.0f);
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

}  // namespace beliefnet
