#include "server/hosting/recovery.h"

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/hosting/clock.h"
#include "server/hosting/command.h"

namespace beliefnet::server {
namespace {

absl::Status Replay(uint64_t version, std::string_view record, ModelState& state) {
  ASSIGN_OR_RETURN(const Command command, DecodeCommand(record));
  const absl::StatusCode code = RunCommand(command, state).status().code();
  if (code == absl::StatusCode::kOk && state.version() == version) return absl::OkStatus();
  // This goes to the log, and so leaves out the command's message, which may quote a row.
  return absl::DataLossError(absl::StrCat("the store is damaged: the command logged as version ",
                                          version, " gave ", absl::StatusCodeToString(code),
                                          " and version ", state.version()));
}

absl::Status Rebuild(ModelStore& store, HostingContext& context, Recovered& recovered) {
  const StoreHead head = store.head();
  ASSIGN_OR_RETURN(recovered.state,
                   LoadCheckpoint(store, head.checkpoints.back().version, context));
  const Clock::time_point start = Clock::now();
  RETURN_IF_ERROR(store.ReadLog([&](uint64_t version, std::string_view record) {
    ++recovered.log.commands;
    recovered.log.bytes += record.size();
    absl::Status status = Replay(version, record, *recovered.state);
    // A command that ran out of turn leaves a state that never was.
    if (!status.ok()) recovered.state = nullptr;
    return status;
  }));
  recovered.log.seconds = SecondsSince(start);
  if (head.pinned_version) {
    ASSIGN_OR_RETURN(const auto pinned, LoadCheckpoint(store, *head.pinned_version, context));
    recovered.pinned = pinned->TakeSnapshot();
  }
  ASSIGN_OR_RETURN(recovered.claims, store.ReadClaims());
  return store.CheckStructure();
}

}  // namespace

Recovered RecoverModel(ModelStore& store, HostingContext& context) {
  Recovered recovered;
  recovered.status = Rebuild(store, context, recovered);
  return recovered;
}

absl::StatusOr<std::unique_ptr<ModelState>> LoadCheckpoint(ModelStore& store, uint64_t version,
                                                           HostingContext& context) {
  const std::lock_guard lock(context.loading);
  ASSIGN_OR_RETURN(const std::string bytes, store.ReadCheckpoint(version));
  return ModelState::Load(bytes, &context.pool);
}

SavedState SaveState(const ModelState& state) {
  return {
      .version = state.version(), .rows_seen = state.Describe().rows_seen(), .bytes = state.Save()};
}

}  // namespace beliefnet::server
