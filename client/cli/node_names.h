#ifndef BELIEFNET_CLIENT_CLI_NODE_NAMES_H_
#define BELIEFNET_CLIENT_CLI_NODE_NAMES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "client/cli/session.h"

namespace beliefnet::cli {

using Names = std::vector<std::string>;

struct NodeNames {
  Names features;
  Names causes;

  Names All() &&;
};

// Those of a graph as a user gives it. The causes are the parents. The features are the other
// observed nodes that it lists or, with none, those that its edges bring in.
NodeNames NodeNamesOf(const v1::Graph& graph);

// Those of the session's model: none if there is no model, or it has none yet.
absl::StatusOr<NodeNames> NodeNamesOf(const Session& session);

// The names of `wanted` that `names` lacks.
Names Missing(const Names& wanted, const Names& names);

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_NODE_NAMES_H_
