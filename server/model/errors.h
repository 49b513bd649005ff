#ifndef BELIEFNET_SERVER_MODEL_ERRORS_H_
#define BELIEFNET_SERVER_MODEL_ERRORS_H_

#include <cstdint>
#include <initializer_list>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "beliefnet/v1/rows.pb.h"
#include "core/data/vocabulary.h"

namespace beliefnet::server {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// A user's text for a message: quoted, escaped and cut short, as gRPC limits a status's size.
std::string Quote(absl::string_view text);

// RESOURCE_EXHAUSTED if `amount` is above `limit`. `what` reads like "rows in the batch".
absl::Status CheckLimit(uint64_t amount, uint64_t limit, absl::string_view what);

// INVALID_ARGUMENT unless `name` can name a node. `what` reads like "a token".
absl::Status CheckName(absl::string_view name, absl::string_view what);

// '; did you mean "x"?' if any of `known` has a name like `name`, and otherwise nothing.
std::string DidYouMean(absl::string_view name, std::initializer_list<const Vocabulary*> known);

// Calls the nodes of a NodeError by name. Returns other statuses as they are.
absl::Status NameNodes(const absl::Status& status, const Vocabulary& features,
                       const Vocabulary& causes);

// The error of a call that needs a built model.
absl::Status StillWarmingUp(uint64_t rows_left);

void SetRowStatus(const absl::Status& status, v1::RowStatus& out);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_ERRORS_H_
