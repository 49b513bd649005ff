#ifndef BELIEFNET_TESTS_CORE_GAPS_H_
#define BELIEFNET_TESTS_CORE_GAPS_H_

#include <algorithm>
#include <vector>

#include "core/base/random.h"
#include "core/data/row_batch.h"

namespace beliefnet {

// The same rows with each cell unobserved by chance.
inline RowBatch WithGaps(RowSpan whole, size_t features, double chance, State unlisted) {
  Random random(2);
  RowBatch rows;
  for (size_t i = 0; i < whole.size(); ++i) {
    std::vector<FeatureId> present;
    std::vector<Evidence> evidence;
    for (FeatureId feature = 0; feature < features; ++feature) {
      if (random.Bernoulli(chance)) {
        evidence.push_back({NodeId::Feature(feature), State::kUnobserved});
      } else if (std::ranges::binary_search(whole[i].features, feature)) {
        present.push_back(feature);
      } else {
        evidence.push_back({NodeId::Feature(feature), State::kAbsent});
      }
    }
    evidence.insert(evidence.end(), whole[i].evidence.begin(), whole[i].evidence.end());
    rows.Add({.features = present, .evidence = evidence, .unlisted = unlisted});
  }
  return rows;
}

}  // namespace beliefnet

#endif  // BELIEFNET_TESTS_CORE_GAPS_H_
