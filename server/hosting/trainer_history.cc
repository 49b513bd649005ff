// The part of Trainer that deals with its store: recovery, checkpoints, roll backs and pins.

#include <algorithm>
#include <ctime>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/hosting/trainer.h"

namespace beliefnet::server {
namespace {

// Retries after a failed write replay the log, so they wait in proportion to it.
constexpr double kRetryPausePerReplay = 2;

Journal::PendingCheckpoint AlreadyWritten(const StoredCheckpoint& checkpoint) {
  std::promise<absl::StatusOr<StoredCheckpoint>> result;
  result.set_value(checkpoint);
  return result.get_future();
}

}  // namespace

absl::Status Trainer::Begin(std::unique_ptr<ModelState> state) {
  if (const DataDirectory* directory = context_.directory.get()) {
    Attach(nullptr);
    RETURN_IF_ERROR(InModel(directory->Install(id_, SaveState(*state))));
    absl::StatusOr<std::unique_ptr<ModelStore>> store =
        directory->OpenStore(DataDirectory::KeyOf(id_));
    RETURN_IF_ERROR(InModel(store.status()));
    Attach(*std::move(store));
  }
  damage_ = absl::OkStatus();
  Adopt({.state = std::move(state)});
  return absl::OkStatus();
}

void Trainer::Recover() {
  const Clock::time_point start = Clock::now();
  Attach(nullptr);
  state_ = nullptr;
  absl::StatusOr<std::unique_ptr<ModelStore>> store =
      context_.directory->OpenStore(DataDirectory::KeyOf(id_));
  if (!store.ok()) return Fail(store.status());
  Recovered recovered = RecoverModel(**store, context_);
  Attach(*std::move(store));
  if (!recovered.status.ok()) {
    state_ = std::move(recovered.state);
    return Fail(recovered.status);
  }
  // What was read may be in the system's cache alone. A commit puts it on the disk before anything
  // is acknowledged as a repeat of it, and shows whether the disk takes writes.
  const absl::Status written = journal_->store()->Append({}, {});
  if (!written.ok()) {
    // The model is intact, so it answers queries and can be exported.
    damage_ = InModel(written);
    Adopt(std::move(recovered));
    return Fail(written);
  }
  context_.observer.OnEvent(Severity::kInfo, "model_recovered",
                            {{"model", id_},
                             {"version", recovered.state->version()},
                             {"replayed_commands", recovered.log.commands},
                             {"seconds", SecondsSince(start)}});
  damage_ = absl::OkStatus();
  Adopt(std::move(recovered));
  if (state_->limits() != context_.options.limits) {
    state_->set_limits(context_.options.limits);
    StartCheckpoint(*state_);
    last_checkpoint_.wait();
  }
}

absl::Status Trainer::Restore(std::unique_ptr<ModelState> state) {
  RETURN_IF_ERROR(InModel(journal_->status()));
  state->set_limits(context_.options.limits);
  if (state_ != nullptr) state->KeepHostingSettings(state_->settings());
  const uint64_t version = damage_.ok() ? state_->version() : publication_.Stats().version;
  state->set_version(std::max(state->version(), version + 1));
  if (!damage_.ok()) {
    absl::Status status = Begin(std::move(state));
    if (!status.ok()) Recover();
    RETURN_IF_ERROR(status);
  } else {
    if (journal_->store() != nullptr) {
      StartCheckpoint(*state);
      RETURN_IF_ERROR(InModel(last_checkpoint_.get().status()));
    }
    state_ = std::move(state);
    Publish();
  }
  ++restorations_;
  return absl::OkStatus();
}

void Trainer::Close(bool checkpoint) {
  if (checkpoint && Health().ok() && log_.commands > 0) StartCheckpoint(*state_);
  Attach(nullptr);
  state_ = nullptr;
}

absl::StatusOr<Journal::PendingCheckpoint> Trainer::Checkpoint() {
  RETURN_IF_ERROR(Health());
  RETURN_IF_ERROR(RequireStore());
  const absl::StatusOr<StoredCheckpoint>& last = last_checkpoint_.get();
  if (log_.commands > 0 || !last.ok() || !last->requested) {
    StartCheckpoint(*state_, /*requested=*/true);
  }
  return last_checkpoint_;
}

std::vector<StoredCheckpoint> Trainer::ListCheckpoints() const {
  if (journal_->store() == nullptr) return {};
  std::vector<StoredCheckpoint> checkpoints = journal_->store()->head().checkpoints;
  if (!damage_.ok() && state_ != nullptr && state_->version() > checkpoints.back().version) {
    checkpoints.push_back({.version = state_->version(),
                           .rows_seen = state_->Describe().rows_seen(),
                           .create_time_seconds = std::time(nullptr)});
  }
  return checkpoints;
}

absl::StatusOr<std::string> Trainer::ReadCheckpoint(uint64_t version) const {
  if (!damage_.ok() && state_ != nullptr && state_->version() == version) return state_->Save();
  RETURN_IF_ERROR(RequireStore());
  absl::StatusOr<std::string> bytes = journal_->store()->ReadCheckpoint(version);
  RETURN_IF_ERROR(InModel(bytes.status()));
  return bytes;
}

absl::Status Trainer::RollBack(uint64_t version) {
  ASSIGN_OR_RETURN(std::string bytes, ReadCheckpoint(version));
  ASSIGN_OR_RETURN(auto state, ModelState::Load(std::exchange(bytes, {}), &context_.pool));
  RETURN_IF_ERROR(Restore(std::move(state)));
  context_.observer.OnEvent(
      Severity::kInfo, "model_rolled_back",
      {{"model", id_}, {"checkpoint", version}, {"version", state_->version()}});
  return absl::OkStatus();
}

absl::Status Trainer::Pin(std::optional<uint64_t> version) {
  RETURN_IF_ERROR(Health());
  RETURN_IF_ERROR(RequireStore());
  // A checkpoint in flight could drop the one that is being pinned.
  last_checkpoint_.wait();
  std::shared_ptr<const Snapshot> snapshot;
  if (version) {
    const auto pinned = LoadCheckpoint(*journal_->store(), *version, context_);
    RETURN_IF_ERROR(InModel(pinned.status()));
    snapshot = (*pinned)->TakeSnapshot();
  }
  RETURN_IF_ERROR(InModel(journal_->Note(journal_->store()->SetPin(version))));
  publication_.Pin(std::move(snapshot));
  Publish();
  return absl::OkStatus();
}

absl::Status Trainer::RequireStore() const {
  if (journal_->store() != nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(damage_);
  return absl::FailedPreconditionError("a server without a data directory has no checkpoints");
}

void Trainer::NoteLogged(const Command& command, double seconds) {
  if (journal_->store() == nullptr) return;
  if (log_.commands++ == 0) CheckpointLater();
  log_.bytes += EncodedSize(command);
  log_.seconds += seconds;
  const CheckpointPolicy& policy = context_.options.checkpoints;
  if (log_.bytes >= policy.log_bytes || log_.seconds >= policy.replay_seconds) {
    StartCheckpoint(*state_);
  }
}

void Trainer::CheckpointLater() {
  worker_.PostAt(SecondsFromNow(context_.options.checkpoints.seconds),
                 [this, started = checkpoints_started_, attachments = attachments_] {
                   if (started != checkpoints_started_ || attachments != attachments_) return;
                   if (Health().ok()) StartCheckpoint(*state_);
                 });
}

void Trainer::StartCheckpoint(const ModelState& state, bool requested) {
  // If the disk cannot keep up, training waits. That bounds the log at twice the policy's size.
  last_checkpoint_.wait();
  const uint32_t chosen = state.settings().kept_checkpoints();
  const size_t kept = chosen != 0 ? chosen : context_.options.checkpoints.kept;
  const Clock::time_point start = Clock::now();
  SavedState saved = SaveState(state);
  saved.requested = requested;
  last_checkpoint_ =
      journal_->Checkpoint(std::move(saved), kept, [this, start](const StoreHead& head) {
        const StoredCheckpoint& written = head.checkpoints.back();
        publication_.NoteStore(head);
        context_.observer.OnEvent(Severity::kInfo, "checkpoint_written",
                                  {{"model", id_},
                                   {"version", written.version},
                                   {"bytes", written.size_bytes},
                                   {"seconds", SecondsSince(start)}});
      });
  ++checkpoints_started_;
  log_ = {};
}

void Trainer::Attach(std::unique_ptr<ModelStore> store) {
  journal_ = nullptr;
  if (store != nullptr) {
    const StoreHead head = store->head();
    publication_.NoteStore(head);
    last_checkpoint_ = AlreadyWritten(head.checkpoints.back());
  }
  // After a failed write the state is ahead of the disk and cannot go on. Readers keep the last
  // durable snapshot until the store has been read again.
  auto on_failure = [this, attachment = ++attachments_](const absl::Status& status) {
    publication_.SetError(InModel(status));
    context_.observer.OnEvent(Severity::kError, "write_failed",
                              {{"model", id_}, {"error", std::string(status.message())}});
    worker_.PostUrgent([this, attachment] {
      if (attachment == attachments_) RecoverLater();
    });
  };
  journal_ = std::make_unique<Journal>(std::move(store), std::move(on_failure));
}

void Trainer::Adopt(Recovered recovered) {
  state_ = std::move(recovered.state);
  fence_ = WriterFence(recovered.claims);
  log_ = recovered.log;
  if (log_.commands > 0) CheckpointLater();
  publication_.Pin(std::move(recovered.pinned));
  publication_.Advance(std::make_shared<const v1::Model>(state_->Describe()), TakeSnapshot());
  publication_.SetError(damage_);
}

void Trainer::Fail(const absl::Status& status) {
  const std::string path = context_.directory->StorePath(DataDirectory::KeyOf(id_));
  context_.observer.OnEvent(
      Severity::kError, "recovery_failed",
      {{"model", id_}, {"file", path}, {"error", std::string(status.message())}});
  damage_ = InModel(status);
  // Damage and an unknown format stay. A disk that is full or does not answer may get better.
  if (!absl::IsDataLoss(status) && !absl::IsFailedPrecondition(status)) {
    publication_.SetError(damage_);
    return RecoverLater();
  }
  publication_.Withdraw(damage_);
}

void Trainer::RecoverLater() {
  const double pause =
      std::max(context_.options.retry_seconds, kRetryPausePerReplay * log_.seconds);
  worker_.PostAt(SecondsFromNow(pause), [this, attachment = attachments_] {
    if (attachment == attachments_) Recover();
  });
}

}  // namespace beliefnet::server
