#ifndef BELIEFNET_SERVER_HOSTING_COMMAND_H_
#define BELIEFNET_SERVER_HOSTING_COMMAND_H_

#include <string>
#include <string_view>
#include <variant>

#include "absl/status/statusor.h"
#include "server/model/model_state.h"

namespace beliefnet::server {

// A request that changes a model, and so is logged. The log stores the index of the alternative:
// add new ones at the end.
using Command = std::variant<v1::TrainRequest, v1::UpdateRequest, v1::ApplyStatisticsRequest,
                             v1::UpdateModelRequest, v1::EditGraphRequest>;

using Reply = std::variant<std::monostate, v1::TrainResponse, v1::UpdateResponse,
                           v1::ApplyStatisticsResponse>;

absl::StatusOr<Reply> RunCommand(const Command& command, ModelState& state);

// One byte for the kind of command, and then the request in protobuf's wire format.
std::string EncodeCommand(const Command& command);
absl::StatusOr<Command> DecodeCommand(std::string_view bytes);
size_t EncodedSize(const Command& command);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_COMMAND_H_
