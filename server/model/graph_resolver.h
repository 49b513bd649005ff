#ifndef BELIEFNET_SERVER_MODEL_GRAPH_RESOLVER_H_
#define BELIEFNET_SERVER_MODEL_GRAPH_RESOLVER_H_

// Turns graphs written with names into networks of ids. Errors speak in the user's names. New nodes
// are added to `features` and `causes`, which an error leaves partly extended.

#include "absl/status/statusor.h"
#include "beliefnet/v1/model_service.pb.h"
#include "core/data/vocabulary.h"
#include "core/network.h"

namespace beliefnet::server {

// Resolves `spec.graph()`. If `features` is not empty, it holds all the observed nodes.
absl::StatusOr<Network> ResolveGraph(const v1::ModelSpec& spec, Vocabulary& features,
                                     Vocabulary& causes);

// Resolves an edit of the network `current`.
absl::StatusOr<NetworkEdit> ResolveEdit(const v1::EditGraphRequest& request, const Network& current,
                                        Vocabulary& features, Vocabulary& causes);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_GRAPH_RESOLVER_H_
