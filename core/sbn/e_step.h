#ifndef BELIEFNET_CORE_SBN_E_STEP_H_
#define BELIEFNET_CORE_SBN_E_STEP_H_

#include <cstdint>

#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/sbn/flip_tables.h"
#include "core/sbn/parameters.h"
#include "core/sbn/statistics.h"

namespace beliefnet::sbn {

// Samples the causes of each row and adds the gradients of log p(row, causes), and of the
// recognition network's objective, to `sums`. Row i draws from StreamKey(key, first_row + i).
//
// Under Gibbs sampling the recognition network is a logistic regression on the samples. Under NVIL
// its gradient is (signal - baseline) / deviation times that of log q, where the signal is
// log p - log q and the baseline is a running mean, plus a learned linear function of the row, plus
// what those two leave of the mean signal of the row's other samples.
//
// A row's score is the signal of its draws from the recognition network: a variational bound.
void RunEStep(const Recipe& recipe, const Parameters& parameters, const FlipTables& tables,
              RowSpan rows, uint64_t key, uint64_t first_row, const WorkContext& work,
              SampleSums& sums);

// The number of samples whose residuals are held at once.
size_t SamplesPerChunk(const Recipe& recipe);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_E_STEP_H_
