#ifndef BELIEFNET_CORE_SBN_MAP_TASKS_H_
#define BELIEFNET_CORE_SBN_MAP_TASKS_H_

// How the rows of the maps are shared among threads. The E-step's sums and the M-step cut them in
// the same places and give each piece to the same thread at every step, so that its gradient,
// moments and weights stay in that core's cache. Results depend only on the cuts.

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "core/base/work_context.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

struct MapTask {
  // One of Parameters::map, and which of its pieces. Every map has a piece 0.
  size_t map = 0;
  size_t piece = 0;
  // The inputs from `first` up to `end`. For a generative map they are a block of its FlipTable.
  size_t first = 0;
  size_t end = 0;
};

// Calls `body` for each piece of each map, in parallel and with denormals flushed.
void ForEachMapTask(const Parameters& parameters, const WorkContext& work,
                    absl::FunctionRef<void(const MapTask&)> body);

size_t CountPieces(const Parameters& parameters, size_t map);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_MAP_TASKS_H_
