#ifndef BELIEFNET_CORE_DATA_NODE_ERROR_H_
#define BELIEFNET_CORE_DATA_NODE_ERROR_H_

// Errors about one node. A model knows nodes by id alone; whoever knows the names puts them in.

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "core/data/node.h"

namespace beliefnet {

inline constexpr char kNodePayload[] = "beliefnet/node";

inline std::string Mention(NodeId node) {
  return absl::StrCat(node.hidden() ? "cause " : "feature ", node.index);
}

// INVALID_ARGUMENT with the message "`what`: feature 3 `why`".
inline absl::Status NodeError(absl::string_view what, NodeId node, absl::string_view why) {
  absl::Status status =
      absl::InvalidArgumentError(absl::StrCat(what, ": ", Mention(node), " ", why));
  status.SetPayload(kNodePayload,
                    absl::Cord(absl::StrCat(2 * uint64_t{node.index} + node.hidden())));
  return status;
}

// Puts the quoted name in place of a NodeError's "feature 3". Returns other statuses as they are.
inline absl::Status WithNodeName(const absl::Status& status,
                                 absl::FunctionRef<std::string(NodeId)> name_of) {
  const auto payload = status.GetPayload(kNodePayload);
  uint64_t key = 0;
  if (!payload || !absl::SimpleAtoi(std::string(*payload), &key)) return status;
  const NodeId node = key % 2 == 1 ? NodeId::Cause(key / 2) : NodeId::Feature(key / 2);
  const std::string quoted = absl::StrCat("\"", name_of(node), "\"");
  return {status.code(), absl::StrReplaceAll(status.message(), {{Mention(node), quoted}})};
}

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_NODE_ERROR_H_
