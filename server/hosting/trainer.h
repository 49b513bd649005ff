#ifndef BELIEFNET_SERVER_HOSTING_TRAINER_H_
#define BELIEFNET_SERVER_HOSTING_TRAINER_H_

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/hosting/command.h"
#include "server/hosting/hosting_context.h"
#include "server/hosting/journal.h"
#include "server/hosting/publication.h"
#include "server/hosting/recovery.h"
#include "server/hosting/worker.h"
#include "server/hosting/writer_fence.h"

namespace beliefnet::server {

// One Train stream. Once a batch has failed or the client has gone, no later batch is learned: it
// would move the source's offset past rows that never counted.
struct TrainSession {
  TrainSession();

  // Rises with each session, across restarts too.
  const uint64_t id;
  std::atomic<bool> broken = false;
  // For the trainer: how often the model had been restored at the first batch.
  std::optional<uint64_t> restorations;
};

// The one writer of a model. A command runs first and is logged afterwards, so the log holds only
// commands that succeeded, and one that crashes the process is not met again in recovery. The state
// here is therefore ahead of the disk: no result may leave before WhenDurable says so.
//
// Every method runs on `worker`, which must be stopped before the trainer is destroyed.
class Trainer {
 public:
  Trainer(std::string id, HostingContext& context, Worker& worker, Publication& publication);

  // The one method that any thread may call.
  const std::string& id() const { return id_; }

  // Takes `state` as it is, and gives it a new store.
  absl::Status Begin(std::unique_ptr<ModelState> state);
  // Reads the model from its store, or marks it as failed.
  void Recover();
  // Continues from `state` as a new version, and ends open sessions. It also mends a damaged model.
  absl::Status Restore(std::unique_ptr<ModelState> state);
  // Finishes all writing and closes the store.
  void Close(bool checkpoint);

  absl::StatusOr<Reply> Execute(std::shared_ptr<const Command> command);
  // `command` is a TrainRequest.
  absl::StatusOr<Reply> Train(TrainSession& session, std::shared_ptr<const Command> command);
  // Builds a model that is warming up, and publishes what the session has taught.
  absl::Status EndSession(TrainSession& session, Clock::duration doubt);
  // Publishes a snapshot of the current version, if there is none yet.
  void Publish();
  // Calls `done` when all that has run so far is durable and published. Without `hurry`, the commit
  // may wait a little for more batches.
  void WhenDurable(Journal::Done done, bool hurry);

  // The model's error, if it has failed.
  absl::StatusOr<const ModelState*> state() const;

  // Starts a requested checkpoint of the current version, if there is none yet.
  absl::StatusOr<Journal::PendingCheckpoint> Checkpoint();
  // For a damaged model these three include the last intact version, as if it had a checkpoint.
  std::vector<StoredCheckpoint> ListCheckpoints() const;
  absl::StatusOr<std::string> ReadCheckpoint(uint64_t version) const;
  absl::Status RollBack(uint64_t version);
  absl::Status Pin(std::optional<uint64_t> version);

 private:
  absl::Status Health() const;
  absl::Status Admit(TrainSession& session);
  absl::Status RequireStore() const;
  absl::Status InModel(const absl::Status& status) const;

  void PublishSoon();
  std::shared_ptr<const Snapshot> TakeSnapshot();
  void Announce(Journal::Entry entry, bool with_snapshot);

  void NoteLogged(const Command& command, double seconds);
  void CheckpointLater();
  void StartCheckpoint(const ModelState& state, bool requested = false);

  void Attach(std::unique_ptr<ModelStore> store);
  void Adopt(Recovered recovered);
  void Fail(const absl::Status& status);
  void RecoverLater();

  const std::string id_;
  HostingContext& context_;
  Worker& worker_;
  Publication& publication_;

  std::unique_ptr<ModelState> state_;
  // Why recovery failed. `state_` is then the last intact version, or null.
  absl::Status damage_;
  WriterFence fence_;
  uint64_t restorations_ = 0;
  // Counts changes of journal, so that a timer can tell that its cause is gone.
  uint64_t attachments_ = 0;

  uint64_t published_version_ = 0;
  Clock::time_point published_at_;
  double snapshot_seconds_ = 0;
  std::optional<Clock::time_point> publish_timer_;

  LogSize log_;
  uint64_t checkpoints_started_ = 0;
  Journal::PendingCheckpoint last_checkpoint_;

  // Last, so that its threads end before the rest is destroyed.
  std::unique_ptr<Journal> journal_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_TRAINER_H_
