#ifndef BELIEFNET_CLIENT_CLI_REPORT_EXAMPLES_H_
#define BELIEFNET_CLIENT_CLI_REPORT_EXAMPLES_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/input.h"
#include "client/cli/session.h"

namespace beliefnet::cli {

// A JSON object with the best few examples of each cause, by its id, among the first `rows` rows.
absl::StatusOr<std::string> ExamplesJson(const Session& session, Input& input, uint64_t rows);

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_REPORT_EXAMPLES_H_
