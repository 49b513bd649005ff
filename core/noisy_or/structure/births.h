#ifndef BELIEFNET_CORE_NOISY_OR_STRUCTURE_BIRTHS_H_
#define BELIEFNET_CORE_NOISY_OR_STRUCTURE_BIRTHS_H_

// Finds new causes in what a window leaves unexplained.
//
// A proposal starts as "on wherever one anchor node is", or as "on wherever the anchor and its best
// partner both are". The first suits a broad cause with weak edges. The second picks out one cause
// where the anchor has several, or a high leak. A few rounds of EM then alternate between the
// children that go with its rows and the rows that hold its children, with the rest of the model
// fixed. What an accepted cause explains is taken out of the window, so the next one finds
// something else, and causes may share children. Only rows that hold a child are visited: there is
// no table of all pairs.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/work_context.h"
#include "core/noisy_or/structure/window.h"

namespace beliefnet::noisy_or {

struct Newborn {
  struct Child {
    uint32_t node = 0;
    float probability = 0;
  };

  std::vector<Child> children;
  // The part of the rows in which it is on.
  float frequency = 0;
  // The rise in the window's log-likelihood, less a charge for each parameter.
  float gain = 0;
  // Whether the evidence sets it far apart from the slight dependences of which real data has no
  // end. Such a cause gets a place in a layer that already has its usual size.
  bool plain = false;
};

// Offers causes above `children` to `accept` until it has taken `wanted` or there are no more to
// be found. `key` picks the anchors that are tried.
void FindNewCauses(WindowLayer& children, size_t wanted, uint64_t key, const WorkContext& work,
                   absl::FunctionRef<bool(const Newborn&)> accept);

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STRUCTURE_BIRTHS_H_
