#ifndef BELIEFNET_SERVER_HOSTING_MODEL_NAME_H_
#define BELIEFNET_SERVER_HOSTING_MODEL_NAME_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace beliefnet::server {

// "models/{id}".
std::string ModelName(std::string_view id);

// The id in "models/{id}", as a view into `name`.
absl::StatusOr<std::string_view> ParseModelName(std::string_view name);

absl::Status CheckModelId(std::string_view id);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_MODEL_NAME_H_
