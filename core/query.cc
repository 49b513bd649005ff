#include "core/query.h"

#include <algorithm>
#include <utility>

namespace beliefnet {

void KeepHeaviest(std::vector<WeightedFeature>& features, size_t top) {
  top = std::min(top, features.size());
  std::ranges::partial_sort(features, features.begin() + top, {}, [](const WeightedFeature& item) {
    return std::pair(-item.weight, item.feature);
  });
  features.resize(top);
}

}  // namespace beliefnet
