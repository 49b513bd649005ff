#ifndef BELIEFNET_CORE_DATA_FEATURE_COUNTS_H_
#define BELIEFNET_CORE_DATA_FEATURE_COUNTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/byte_codec.h"
#include "core/data/row_batch.h"

namespace beliefnet {

// How often each feature occurred in training. Thread-compatible.
class FeatureCounts {
 public:
  explicit FeatureCounts(size_t num_features = 0)
      : feature_rows_(num_features), feature_tokens_(num_features) {}

  uint64_t rows() const { return rows_; }
  uint64_t bytes() const { return 16 * feature_rows_.size() + 8 * unobserved_rows_.size(); }

  void Add(RowSpan rows);
  // As Learner::AdmitFeatures.
  void AdmitFeatures(std::span<const FeatureId> features);

  void Save(ByteWriter& out) const;
  static absl::StatusOr<FeatureCounts> Load(ByteReader& in, size_t num_features);

 private:
  friend class FrequencyBaseline;

  void AddUnobserved(RowSpan rows);

  uint64_t rows_ = 0;
  std::vector<uint64_t> feature_rows_;
  std::vector<double> feature_tokens_;
  std::vector<uint64_t> unobserved_rows_;  // Empty until a feature has been unobserved.
};

// The model that knows only frequencies, each smoothed by half a count. A learned model's score
// means little without this one's beside it. `counts` must outlive it.
class FrequencyBaseline {
 public:
  explicit FrequencyBaseline(const FeatureCounts& counts);

  // log P(the row's observed features), each an independent binary variable.
  double BinaryLogLikelihood(const Row& row) const;
  // The sum over the row's tokens of log P(token).
  double TokenLogLikelihood(const Row& row) const;

 private:
  double Presence(FeatureId feature) const;

  const FeatureCounts& counts_;
  double log_all_absent_ = 0;
  double total_tokens_ = 0;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_FEATURE_COUNTS_H_
