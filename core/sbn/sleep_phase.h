#ifndef BELIEFNET_CORE_SBN_SLEEP_PHASE_H_
#define BELIEFNET_CORE_SBN_SLEEP_PHASE_H_

#include <cstdint>

#include "core/base/work_context.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// Fits the recognition network to rows drawn from the generative one, as wake-sleep's sleep phase
// does, so that a network that is given and not trained can answer queries.
void FitRecognition(uint64_t key, const WorkContext& work, Parameters& parameters);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_SLEEP_PHASE_H_
