#ifndef BELIEFNET_CORE_SBN_SUMMARIES_H_
#define BELIEFNET_CORE_SBN_SUMMARIES_H_

#include <span>
#include <vector>

#include "core/query.h"
#include "core/sbn/flip_tables.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// A cause's top features are those whose expected value rises most when it turns on, with all
// other causes at their `priors`: the weight is sqrt(p_on) * log(p_on / p_off), which favours
// neither the frequent features nor the rare ones.
CauseSummary Summarize(const Parameters& parameters, const FlipTables& tables,
                       std::span<const float> priors, CauseId cause, int top);

std::vector<WeightedFeature> NearestFeatures(const FlipTables& tables, FeatureId feature, int top);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_SUMMARIES_H_
