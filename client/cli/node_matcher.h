#ifndef BELIEFNET_CLIENT_CLI_NODE_MATCHER_H_
#define BELIEFNET_CLIENT_CLI_NODE_MATCHER_H_

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"
#include "client/cli/node_names.h"

namespace beliefnet::cli {

// A misspelt column must not pass for a symptom that never occurs. So unless the user gives
// `unlisted`, the `columns` of a header must account for every feature of a fixed model.
absl::Status CheckHeader(const NodeNames& nodes, const Names& columns, v1::Unlisted unlisted);
// Likewise for one without a header, whose columns go by position. An extra one is an error too.
absl::Status CheckWidth(const NodeNames& nodes, size_t columns, v1::Unlisted unlisted);

// Matches rows of names to a model's nodes, such as a log of cases to a hand-made graph. A name of
// a cause, which the server would pass over as an unknown token, becomes evidence on that cause.
class NodeMatcher {
 public:
  // `columns` are the names of a matrix's columns, and empty for any other input.
  NodeMatcher(const NodeNames& nodes, const Names& columns);

  // `rows` are tokens.
  void Apply(v1::Rows& rows) const;

 private:
  void AddEvidence(v1::TokenRow& row, bool zeros_unlisted, v1::Evidence& evidence) const;

  absl::flat_hash_set<std::string> causes_;
  Names cause_columns_;
  // Columns that are no node. The server would refuse a row that calls one unobserved.
  absl::flat_hash_set<std::string> other_columns_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_NODE_MATCHER_H_
