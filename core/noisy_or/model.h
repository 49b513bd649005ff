#ifndef BELIEFNET_CORE_NOISY_OR_MODEL_H_
#define BELIEFNET_CORE_NOISY_OR_MODEL_H_

#include <memory>

#include "core/model.h"
#include "core/noisy_or/ascent.h"
#include "core/noisy_or/given_values.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// A copy of the parameters for queries, with the given values in place of their roundings.
std::shared_ptr<const Model> MakeModel(const Parameters& parameters, const GivenValues& given,
                                       const AscentOptions& options);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_MODEL_H_
