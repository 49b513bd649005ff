#ifndef BELIEFNET_SERVER_HOSTING_JOURNAL_H_
#define BELIEFNET_SERVER_HOSTING_JOURNAL_H_

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "server/hosting/command.h"
#include "server/hosting/worker.h"
#include "server/storage/model_store.h"

namespace beliefnet::server {

// Does a trainer's writing in the background, so that it learns the next batch while the last is
// synced. All entries that gather during one commit share the next. After a failed write, every
// entry and checkpoint fails with that error.
//
// One thread uses it. Callbacks run on the journal's threads, or at once when it has no store.
class Journal {
 public:
  using Done = std::function<void(const absl::Status&)>;

  using PendingCheckpoint = std::shared_future<absl::StatusOr<StoredCheckpoint>>;

  struct Entry {
    // Logged under `version`, if it is set.
    std::shared_ptr<const Command> command;
    uint64_t version = 0;
    std::vector<SourceClaim> claims;
    // Called when this entry and all before it are durable, in order of entries.
    Done done;
  };

  // `store` may be null. `on_failure` is called once, before any entry hears of the failure.
  Journal(std::unique_ptr<ModelStore> store, Done on_failure);
  // Finishes what it was given.
  ~Journal();

  // The entry waits in memory until one of the next two is called.
  void Append(Entry entry);
  void CommitNow();
  // Lets the entries of the next few milliseconds share the commit.
  void CommitSoon();

  // Writes a checkpoint once the entries so far are durable. `written` runs if that succeeds.
  PendingCheckpoint Checkpoint(SavedState state, size_t kept,
                               std::function<void(const StoreHead&)> written);

  // Records the result of a write that the caller made to store(), and returns it.
  absl::Status Note(const absl::Status& write);
  absl::Status status() const;
  ModelStore* store() const { return store_.get(); }

 private:
  void Commit();

  const std::unique_ptr<ModelStore> store_;
  const Done on_failure_;
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  bool commit_is_timed_ = false;
  absl::Status status_;
  Worker checkpointer_{"checkpointer"};
  Worker committer_{"committer"};
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_JOURNAL_H_
