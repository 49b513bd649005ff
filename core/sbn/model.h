#ifndef BELIEFNET_CORE_SBN_MODEL_H_
#define BELIEFNET_CORE_SBN_MODEL_H_

#include <memory>

#include "core/model.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// Answers queries from a copy of the parameters. Its tables are filled when a query first needs
// them, so a version that nobody asks costs only the copy.
//
// Method::kVariational is one recognition pass, and so are kAuto and Estimator::kHeldOut at effort
// 1. A row with unobserved features or given causes, which that network cannot take in, is
// enumerated or sampled instead. Estimator::kElbo is the recognition network's bound.
std::shared_ptr<const Model> MakeModel(Parameters parameters, size_t num_edges);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_MODEL_H_
