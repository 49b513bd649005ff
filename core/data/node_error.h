#ifndef BELIEFNET_CORE_DATA_NODE_ERROR_H_
#define BELIEFNET_CORE_DATA_NODE_ERROR_H_

// Errors about nodes. A model knows nodes by id alone; whoever knows the names puts them in.

#include <initializer_list>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/data/node.h"

namespace beliefnet {

// "feature 3" or "cause 17".
std::string Mention(NodeId node);

// INVALID_ARGUMENT with a message that has the Mention of each of `nodes`.
absl::Status NodeError(absl::string_view message, std::initializer_list<NodeId> nodes);

// Puts `name_of(node)` in place of each Mention in a NodeError. Returns other statuses as they are.
absl::Status WithNodeNames(const absl::Status& status,
                           absl::FunctionRef<std::string(NodeId)> name_of);

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_NODE_ERROR_H_
