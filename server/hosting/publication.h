#ifndef BELIEFNET_SERVER_HOSTING_PUBLICATION_H_
#define BELIEFNET_SERVER_HOSTING_PUBLICATION_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "beliefnet/v1/training_service.pb.h"
#include "server/hosting/observer.h"
#include "server/model/snapshot.h"
#include "server/storage/model_store.h"

namespace beliefnet::v1 {
class Model;
}  // namespace beliefnet::v1

namespace beliefnet::server {

// What readers see of one model. Only durable versions come here, so no answer names a version
// that a crash could take back. Thread-safe, and no call does more than swap pointers under the
// lock.
class Publication {
 public:
  explicit Publication(const std::string& id) { stats_.id = id; }

  // Either may be null, which keeps the earlier one. Snapshots are rarer than descriptions.
  void Advance(std::shared_ptr<const v1::Model> description,
               std::shared_ptr<const Snapshot> snapshot);
  // Null lets queries follow training.
  void Pin(std::shared_ptr<const Snapshot> snapshot);
  // Marks the model as failed, or with OK as well again. Queries go on if it has a snapshot.
  void SetError(const absl::Status& error);
  // Fails the model and its queries.
  void Withdraw(const absl::Status& error);
  void NoteStore(const StoreHead& head);
  void Count(const v1::TrainResponse& response);

  // False until the model has been recovered or has failed.
  bool settled() const;
  // The snapshot that answers a query, or null if the trainer has yet to publish it.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Read(uint64_t min_version, bool ignore_pin) const;
  // Whether Read has been called since this was.
  bool TakeInterest() { return read_.exchange(false); }
  v1::Model Describe() const;
  // All but `queued_bytes`.
  ModelStats Stats() const;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const v1::Model> description_;
  std::shared_ptr<const Snapshot> latest_;
  std::shared_ptr<const Snapshot> pinned_;
  absl::Status error_;
  ModelStats stats_;
  mutable std::atomic<bool> read_ = false;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_PUBLICATION_H_
