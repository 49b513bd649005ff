#ifndef BELIEFNET_SERVER_HOSTING_HOSTED_MODEL_H_
#define BELIEFNET_SERVER_HOSTING_HOSTED_MODEL_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/work_context.h"
#include "server/hosting/publication.h"
#include "server/hosting/trainer.h"
#include "server/hosting/worker.h"

namespace beliefnet::server {

struct ModelFile {
  uint64_t version = 0;
  std::string bytes;
};

// One model as its callers see it: a queue in front of its trainer, and the snapshots behind it.
// Thread-safe.
//
// A call that takes a WorkContext waits for at most the batch that is being learned, not for the
// queue, and returns once its effect is durable. If it is cancelled before its turn it has no
// effect. Calls that arrive during recovery wait for it.
class HostedModel {
 public:
  // These run on a thread of the model and must not block.
  using TrainDone = std::function<void(absl::StatusOr<v1::TrainResponse>)>;
  using Done = std::function<void(const absl::Status&)>;

  HostedModel(const std::string& id, HostingContext& context);
  // A task may still be using the trainer after it has answered the model's last user.
  ~HostedModel() { worker_.Stop(); }

  const std::string& id() const { return trainer_.id(); }

  // For the registry. One of the first three comes before any other call, and Close comes last.
  absl::Status Begin(std::unique_ptr<ModelState> state);
  void StartRecovery();
  // For a store that does not even give its model's id: it can only be deleted or replaced.
  void Condemn(const absl::Status& damage);
  absl::Status Restore(std::unique_ptr<ModelState> state, const WorkContext& work);
  // Waiting batches and later calls fail with `reason`.
  void Close(const absl::Status& reason, bool checkpoint);

  // Queues a batch. `done` runs when it is learned and durable, in the order of the session's
  // batches. The queue refuses nothing: a sender with a batch in it holds back unless has_room().
  void Train(std::shared_ptr<TrainSession> session, v1::TrainRequest request, TrainDone done);
  bool has_room() const { return queued_bytes_ < context_.options.queue_bytes; }
  // The clean end of a session, which is a flush for a model that is warming up, unless the
  // session is marked as broken within `doubt`.
  void EndSession(std::shared_ptr<TrainSession> session, Clock::duration doubt, Done done);

  absl::StatusOr<Reply> Execute(Command command, const WorkContext& work);
  // Runs `look` on the trainer's thread.
  absl::Status Inspect(const WorkContext& work,
                       absl::FunctionRef<absl::Status(const ModelState&)> look);

  // Waits only for recovery, or if `min_version` is later than the last snapshot.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Read(uint64_t min_version,
                                                       const WorkContext& work,
                                                       bool ignore_pin = false);
  // Waits only for recovery.
  absl::StatusOr<v1::Model> Describe(const WorkContext& work);
  // False while it is being recovered.
  bool settled() const { return publication_.settled(); }
  ModelStats Stats() const;

  absl::StatusOr<v1::Checkpoint> CreateCheckpoint(const WorkContext& work);
  absl::StatusOr<std::vector<v1::Checkpoint>> ListCheckpoints(const WorkContext& work);
  absl::Status RollBack(uint64_t version, const WorkContext& work);
  absl::Status Pin(std::optional<uint64_t> version, const WorkContext& work);
  // Of a checkpoint, or else of the model with every acknowledged batch.
  absl::StatusOr<ModelFile> Export(std::optional<uint64_t> version, const WorkContext& work);

 private:
  // Runs `task` as an urgent task of the trainer.
  absl::Status Call(const WorkContext& work, absl::FunctionRef<absl::Status()> task);
  // Runs `task` in the order of the queue, and breaks the session if it fails.
  void Enqueue(std::shared_ptr<TrainSession> session, std::function<absl::Status()> task,
               Done done);
  absl::Status closure() const;

  HostingContext& context_;
  mutable std::mutex mutex_;
  absl::Status closure_;
  std::atomic<uint64_t> queued_bytes_ = 0;
  // Tasks from Enqueue that have run and are not yet durable.
  std::atomic<size_t> awaiting_commit_ = 0;
  Publication publication_;
  Worker worker_{"trainer"};
  Trainer trainer_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_HOSTED_MODEL_H_
