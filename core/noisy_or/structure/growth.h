#ifndef BELIEFNET_CORE_NOISY_OR_STRUCTURE_GROWTH_H_
#define BELIEFNET_CORE_NOISY_OR_STRUCTURE_GROWTH_H_

#include <cstddef>

#include "core/base/work_context.h"
#include "core/noisy_or/parameters.h"
#include "core/noisy_or/structure/window.h"

namespace beliefnet::noisy_or {

// Growth gives no node more parents than this, and births no more than twice as many, which bounds
// time and memory.
inline constexpr size_t kMaxLearnedParents = 32;

// Adds an edge whose parent is on in the part `frequency` of rows, and takes what the edge now
// accounts for off the child's leak.
void AddLearnedEdge(CauseId parent, NodeId child, float probability, float frequency,
                    Parameters& parameters);

// Gives each node of `children` the few edges from `parents` that would most raise the likelihood
// of the window, if they would raise it by more than chance does.
void GrowEdges(WindowLayer& children, const WindowLayer& parents, const WorkContext& work,
               Parameters& parameters);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STRUCTURE_GROWTH_H_
