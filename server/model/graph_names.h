#ifndef BELIEFNET_SERVER_MODEL_GRAPH_NAMES_H_
#define BELIEFNET_SERVER_MODEL_GRAPH_NAMES_H_

// In a graph, names alone tell nodes apart, but a topic is often named after one of its words. Such
// a cause is called "NAME (cause)" there.

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "core/data/node.h"
#include "core/data/vocabulary.h"

namespace beliefnet::server {

// A name that no other node has.
std::string GraphName(CauseId cause, const Vocabulary& features, const Vocabulary& causes);

// The cause whose own name, or whose GraphName, is `name`.
std::optional<CauseId> FindCause(absl::string_view name, const Vocabulary& features,
                                 const Vocabulary& causes);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_GRAPH_NAMES_H_
