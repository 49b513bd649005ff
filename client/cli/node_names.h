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

  Names All() const;
};

// Those of a graph as a user gives it. The causes are the parents. The features are the other
// observed nodes that it lists or, with none, those that its edges bring in.
NodeNames NodeNamesOf(const v1::Graph& graph);

// Those of the session's model, fetched when first wanted. Thread-compatible.
class ModelNodes {
 public:
  // Training goes to the newest version, and queries to the pinned one. `session` must outlive
  // this.
  ModelNodes(const Session& session, bool for_training)
      : session_(session), for_training_(for_training) {}

  // Does nothing once it has found features. There are none while there is no model, or while its
  // vocabulary is open and it warms up.
  absl::Status Fetch();

  const NodeNames& names() const { return names_; }
  const v1::Model& model() const { return model_; }
  // Whether a name that is no feature may become one.
  bool grows() const { return for_training_ && model_.open_vocabulary(); }

  // Gives names that the user typed the model's spellings, where it has any like them.
  absl::Status Respell(Names& typed);

 private:
  const Session& session_;
  const bool for_training_;
  v1::Model model_;
  NodeNames names_;
};

// The names of `wanted` that `names` lacks.
Names Missing(const Names& wanted, const Names& names);

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_NODE_NAMES_H_
