#ifndef BELIEFNET_CORE_SBN_ANCESTRAL_SAMPLING_H_
#define BELIEFNET_CORE_SBN_ANCESTRAL_SAMPLING_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/query.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// Rows drawn from the top layer down. Each row's evidence lists the causes that were on and, with
// `list_absent`, those that were off.
absl::StatusOr<RowBatch> DrawRows(const Parameters& parameters, const SampleOptions& options,
                                  bool list_absent, const WorkContext& work);

// Each cause's chance of being on: exact in the top layer, and estimated by sampling below it.
std::vector<float> EstimatePriors(const Parameters& parameters);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_ANCESTRAL_SAMPLING_H_
