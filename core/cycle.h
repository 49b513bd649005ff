#ifndef BELIEFNET_CORE_CYCLE_H_
#define BELIEFNET_CORE_CYCLE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/network.h"

namespace beliefnet {

// The causes along one cycle of `edges`, parent before child, or none if there is no cycle.
std::vector<CauseId> FindCycle(size_t num_causes, std::span<const Network::Edge> edges);

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_CYCLE_H_
