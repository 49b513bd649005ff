#ifndef BELIEFNET_CORE_NOISY_OR_STRUCTURE_SPLITS_H_
#define BELIEFNET_CORE_NOISY_OR_STRUCTURE_SPLITS_H_

// Finds causes that stand for two things at once.
//
// Such a cause leaves nothing unexplained for a birth to find. But among the rows in which it is
// on, its children are far from independent: a mixture of two sets of edges fits them much better
// than one set does.

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/work_context.h"
#include "core/noisy_or/graph.h"
#include "core/noisy_or/structure/births.h"
#include "core/noisy_or/structure/window.h"

namespace beliefnet::noisy_or {

struct Split {
  CauseId cause = 0;
  // The two parts, with the same children in the same order. The cause goes on as the first, which
  // is the more frequent.
  Newborn major;
  Newborn minor;
};

// The splits of `causes` that gain more than chance does, best first. `key` starts the mixtures.
std::vector<Split> FindSplits(std::span<const CauseId> causes, const Graph& graph,
                              const WindowLayer& children, const WindowLayer& parents, uint64_t key,
                              const WorkContext& work);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STRUCTURE_SPLITS_H_
