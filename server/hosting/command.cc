#include "server/hosting/command.h"

#include <tuple>

#include "core/base/status_macros.h"

namespace beliefnet::server {
namespace {

struct Runner {
  ModelState& state;

  absl::StatusOr<Reply> operator()(const v1::TrainRequest& request) const {
    return state.Train(request);
  }
  absl::StatusOr<Reply> operator()(const v1::UpdateRequest& request) const {
    return state.Update(request);
  }
  absl::StatusOr<Reply> operator()(const v1::ApplyStatisticsRequest& request) const {
    return state.ApplyStatistics(request);
  }
  absl::StatusOr<Reply> operator()(const v1::UpdateModelRequest& request) const {
    RETURN_IF_ERROR(state.Change(request));
    return Reply();
  }
  absl::StatusOr<Reply> operator()(const v1::EditGraphRequest& request) const {
    RETURN_IF_ERROR(state.EditGraph(request));
    return Reply();
  }
};

const google::protobuf::MessageLite& RequestOf(const Command& command) {
  return std::visit(
      [](const auto& request) -> const google::protobuf::MessageLite& { return request; }, command);
}

template <size_t kKind = 0>
bool Parse(size_t kind, std::string_view request, Command& command) {
  if constexpr (kKind == std::variant_size_v<Command>) {
    return false;
  } else {
    if (kind != kKind) return Parse<kKind + 1>(kind, request, command);
    return command.emplace<kKind>().ParseFromArray(request.data(),
                                                   static_cast<int>(request.size()));
  }
}

}  // namespace

absl::StatusOr<Reply> RunCommand(const Command& command, ModelState& state) {
  return std::visit(Runner{state}, command);
}

std::string EncodeCommand(const Command& command) {
  std::string bytes(1, static_cast<char>(command.index()));
  // Only a message of over 2 GiB fails, and requests are limited to less.
  std::ignore = RequestOf(command).AppendToString(&bytes);
  return bytes;
}

absl::StatusOr<Command> DecodeCommand(std::string_view bytes) {
  Command command;
  if (bytes.empty() || !Parse(static_cast<uint8_t>(bytes[0]), bytes.substr(1), command)) {
    return absl::DataLossError("the store is damaged: a logged command cannot be read");
  }
  return command;
}

size_t EncodedSize(const Command& command) { return 1 + RequestOf(command).ByteSizeLong(); }

}  // namespace beliefnet::server
