#ifndef BELIEFNET_CLIENT_CLI_NODE_MATCHER_H_
#define BELIEFNET_CLIENT_CLI_NODE_MATCHER_H_

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"
#include "client/cli/node_names.h"

namespace beliefnet::cli {

// Matches rows of names to a model whose nodes are fixed, such as a log of cases to a hand-made
// graph. A name of a cause, which the server would pass over as an unknown token, becomes evidence
// on that cause. A matrix must account for every feature, so that a misspelt column cannot pass
// for a symptom that never occurs.
class NodeMatcher {
 public:
  // `columns` are the names in a matrix's header, and empty for any other input. `unlisted` is what
  // the user says of the features that have no column.
  static absl::StatusOr<NodeMatcher> Create(const NodeNames& nodes, const Names& columns,
                                            v1::Unlisted unlisted);

  // `rows` are tokens.
  void Apply(v1::Rows& rows) const;

 private:
  void AddEvidence(v1::TokenRow& row, v1::Evidence& evidence) const;

  absl::flat_hash_set<std::string> causes_;
  // A cause with a column is absent from the rows that do not say otherwise.
  Names cause_columns_;
  Names unobserved_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_NODE_MATCHER_H_
