#include "core/data/node_error.h"

#include <utility>
#include <vector>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/byte_codec.h"

namespace beliefnet {
namespace {

constexpr char kNodesPayload[] = "beliefnet/nodes";

}  // namespace

std::string Mention(NodeId node) {
  return absl::StrCat(node.hidden() ? "cause " : "feature ", node.index);
}

absl::Status NodeError(absl::string_view message, std::initializer_list<NodeId> nodes) {
  ByteWriter keys;
  for (const NodeId node : nodes) keys.Write(KeyOf(node));
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kNodesPayload, absl::Cord(std::move(keys).bytes()));
  return status;
}

absl::Status WithNodeNames(const absl::Status& status,
                           absl::FunctionRef<std::string(NodeId)> name_of) {
  const auto payload = status.GetPayload(kNodesPayload);
  if (!payload) return status;
  const std::string bytes(*payload);
  std::vector<std::pair<std::string, std::string>> names;
  for (ByteReader keys(bytes); keys.remaining() > 0;) {
    const NodeId node = NodeOf(keys.Read<uint32_t>());
    names.emplace_back(Mention(node), name_of(node));
  }
  // Of "cause 1" and "cause 17", the longer match wins.
  return {status.code(), absl::StrReplaceAll(status.message(), names)};
}

}  // namespace beliefnet
