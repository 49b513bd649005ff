#ifndef BELIEFNET_CORE_SBN_WIRING_H_
#define BELIEFNET_CORE_SBN_WIRING_H_

// Between a layered network and the nodes and edges that users write.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/network.h"
#include "core/sbn/parameters.h"

namespace beliefnet::sbn {

// The edit that turns features alone into `network`.
NetworkEdit AsEdit(const Network& network);

// The layers of the causes that an edit adds after those in `places`. Fails with INVALID_ARGUMENT
// if a value is too large or if an edge would not join one layer to the next.
absl::StatusOr<std::vector<uint32_t>> CheckEdit(std::span<const Place> places,
                                                const NetworkEdit& edit);

// Applies an edit, given CheckEdit's result. New causes have only the edges that it lists.
void ApplyEdit(const NetworkEdit& edit, std::span<const uint32_t> new_layers, uint64_t key,
               Parameters& parameters);

// As Model::Nodes and Model::Edges. Missing edges are left out.
Network NodesOf(const Parameters& parameters);
std::vector<Network::Edge> EdgesOf(const Parameters& parameters);

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_CORE_SBN_WIRING_H_
