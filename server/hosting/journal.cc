#include "server/hosting/journal.h"

#include <utility>

namespace beliefnet::server {
namespace {

constexpr std::chrono::milliseconds kGatheringTime(20);

}  // namespace

Journal::Journal(std::unique_ptr<ModelStore> store, Done on_failure)
    : store_(std::move(store)), on_failure_(std::move(on_failure)) {}

Journal::~Journal() {
  CommitNow();
  committer_.Stop();
  checkpointer_.Stop();
}

void Journal::Append(Entry entry) {
  if (store_ == nullptr) return entry.done(absl::OkStatus());
  const std::lock_guard lock(mutex_);
  entries_.push_back(std::move(entry));
}

void Journal::CommitNow() {
  const std::lock_guard lock(mutex_);
  if (!entries_.empty() && committer_.backlog() == 0) committer_.Post([this] { Commit(); });
}

void Journal::CommitSoon() {
  const std::lock_guard lock(mutex_);
  if (entries_.empty() || std::exchange(commit_is_timed_, true)) return;
  committer_.PostAt(Clock::now() + kGatheringTime, [this] {
    {
      const std::lock_guard timer_lock(mutex_);
      commit_is_timed_ = false;
    }
    Commit();
  });
}

Journal::PendingCheckpoint Journal::Checkpoint(SavedState state, size_t kept,
                                               std::function<void(const StoreHead&)> written) {
  auto result = std::make_shared<std::promise<absl::StatusOr<StoredCheckpoint>>>();
  auto write = [this, saved = std::make_shared<SavedState>(std::move(state)), kept,
                written = std::move(written), result] {
    const SavedState checkpoint = std::move(*saved);
    absl::Status outcome = status();
    if (outcome.ok()) outcome = Note(store_->AddCheckpoint(checkpoint, kept));
    if (!outcome.ok()) return result->set_value(outcome);
    const StoreHead head = store_->head();
    written(head);
    result->set_value(head.checkpoints.back());
  };
  PendingCheckpoint future = result->get_future();
  Append({.done = [this, write](const absl::Status&) { checkpointer_.Post(write); }});
  CommitNow();
  return future;
}

absl::Status Journal::Note(const absl::Status& write) {
  if (write.ok()) return write;
  const std::lock_guard lock(mutex_);
  if (status_.ok()) {
    status_ = write;
    on_failure_(write);
  }
  return write;
}

absl::Status Journal::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Journal::Commit() {
  std::vector<Entry> entries;
  {
    const std::lock_guard lock(mutex_);
    entries.swap(entries_);
  }
  std::vector<LogRecord> records;
  std::vector<SourceClaim> claims;
  for (Entry& entry : entries) {
    if (const std::shared_ptr<const Command> command = std::move(entry.command)) {
      records.push_back({entry.version, EncodeCommand(*command)});
    }
    claims.insert(claims.end(), entry.claims.begin(), entry.claims.end());
  }
  absl::Status outcome = status();
  if (outcome.ok() && !(records.empty() && claims.empty())) {
    outcome = Note(store_->Append(records, claims));
  }
  for (const Entry& entry : entries) entry.done(outcome);
}

}  // namespace beliefnet::server
