#ifndef BELIEFNET_CORE_DATA_COHERENCE_H_
#define BELIEFNET_CORE_DATA_COHERENCE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/data/row_batch.h"

namespace beliefnet {

// Topic coherence over a stream of rows: the mean over topics of the mean over pairs of a topic's
// features of NPMI(a, b) = log(p(a, b) / (p(a) p(b))) / -log p(a, b), where p is a share of rows.
// A pair that never meets counts -1, the limit, or 0 if one of the two never occurs.
class Coherence {
 public:
  static constexpr size_t kTopFeatures = 10;

  // Uses the first kTopFeatures of `features`, and ignores a topic with fewer than two.
  void AddTopic(std::span<const FeatureId> features);
  void AddRows(RowSpan rows);

  // Unset without topics or rows.
  std::optional<double> Mean() const;

 private:
  struct Topic {
    size_t size = 0;
    std::array<FeatureId, kTopFeatures> features{};
    // together[a][b], for b <= a, counts the rows with the features of rank a and b.
    std::array<std::array<uint64_t, kTopFeatures>, kTopFeatures> together{};
  };

  void CountPairs(Topic& topic) const;
  double Npmi(const Topic& topic, size_t a, size_t b) const;

  std::vector<Topic> topics_;
  // By feature, up to the last that a topic has: a bit for each of the 64 rows in hand.
  std::vector<uint64_t> rows_with_;
  uint64_t rows_ = 0;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_COHERENCE_H_
