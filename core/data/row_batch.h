#ifndef BELIEFNET_CORE_DATA_ROW_BATCH_H_
#define BELIEFNET_CORE_DATA_ROW_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/byte_codec.h"
#include "core/data/node.h"

namespace beliefnet {

// The largest count that a row may give a feature. It keeps sums finite in single precision.
inline constexpr float kMaxCount = 1e9;

enum class State : uint8_t { kAbsent, kPresent, kUnobserved };

struct Evidence {
  NodeId node;
  State state = State::kUnobserved;

  friend auto operator<=>(const Evidence&, const Evidence&) = default;
};

// One row, as a view of its batch.
struct Row {
  // The present features, ascending and distinct, and how often each occurs (finite, above 0).
  // Binary models ignore the counts.
  std::span<const FeatureId> features;
  std::span<const float> counts;
  // Everything else that is known, ascending by node and so features first: features whose state
  // is not `unlisted` and not present, and causes that are present or absent. Usually empty.
  std::span<const Evidence> evidence;
  // The state of every feature in neither list: kAbsent or kUnobserved.
  State unlisted = State::kAbsent;

  // Whether every feature is observed and no cause is: the case that fast paths serve.
  bool plain() const { return evidence.empty() && unlisted == State::kAbsent; }
  double TotalCount() const;
  // A hash of the content. Queries key their random streams by it, so that a row's answer does
  // not depend on its neighbours in a request.
  uint64_t Fingerprint() const;
};

// Sparse rows in compressed form.
class RowBatch {
 public:
  size_t size() const { return unlisted_.size(); }
  bool empty() const { return unlisted_.empty(); }
  // The number of present features over all rows.
  size_t entries() const { return features_.size(); }

  Row operator[](size_t row) const {
    const size_t begin = feature_starts_[row];
    const size_t length = feature_starts_[row + 1] - begin;
    return {
        {features_.data() + begin, length},
        {counts_.data() + begin, length},
        {evidence_.data() + evidence_starts_[row], evidence_.data() + evidence_starts_[row + 1]},
        unlisted_[row]};
  }

  // Appends a row in any order: features are sorted, repeats are added up and zero counts are
  // dropped. Empty `counts` means 1 each. Evidence that says no more than `unlisted` is dropped.
  // The caller has checked that counts are finite and not negative, that `evidence` lists no
  // feature as present, and that no node has two states. `row` must not view this batch.
  void Add(const Row& row);
  // Appends a row of present features.
  void Add(std::span<const FeatureId> features) { Add(Row{.features = features}); }

  // Appends many rows of present features at once, if all are already in the form that Row
  // describes, and says whether they were. Row i is the entries from starts[i] up to starts[i + 1],
  // which never fall. Empty `counts` means 1 each.
  bool AddIfOrdered(std::span<const uint32_t> starts, std::span<const FeatureId> features,
                    std::span<const float> counts);

  // Appends the rows of another batch.
  void Append(const RowBatch& other);

  void Clear();

  void Save(ByteWriter& out) const;
  // Fails with DATA_LOSS unless every row is well formed and within the given numbers of nodes.
  static absl::StatusOr<RowBatch> Load(ByteReader& in, size_t num_features, size_t num_causes);

 private:
  void AddEntries(std::span<const FeatureId> features, std::span<const float> counts);
  void AddUnordered(const Row& row);

  std::vector<size_t> feature_starts_ = {0};
  std::vector<FeatureId> features_;
  std::vector<float> counts_;
  std::vector<size_t> evidence_starts_ = {0};
  std::vector<Evidence> evidence_;
  std::vector<State> unlisted_;
};

// A run of consecutive rows of a batch, which must outlive it.
class RowSpan {
 public:
  RowSpan(const RowBatch& batch)  // NOLINT(google-explicit-constructor): a view, like std::span.
      : batch_(&batch), size_(batch.size()) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Row operator[](size_t row) const { return (*batch_)[first_ + row]; }

  RowSpan subspan(size_t first, size_t size) const {
    RowSpan part = *this;
    part.first_ += first;
    part.size_ = size;
    return part;
  }

 private:
  const RowBatch* batch_;
  size_t first_ = 0;
  size_t size_;
};

// A copy of the rows in the random order of `key`.
RowBatch Shuffled(RowSpan rows, uint64_t key);

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_ROW_BATCH_H_
