#include "server/hosting/publication.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "beliefnet/v1/model.pb.h"
#include "core/data/cause_names.h"
#include "server/hosting/model_name.h"

namespace beliefnet::server {
namespace {

// A roll back lowers a model's own counts. Prometheus would take that for a restart from zero.
uint64_t Rise(uint64_t before, uint64_t after) { return after > before ? after - before : 0; }

}  // namespace

// Each setter swaps with its argument, so that the old value is freed after the lock is released.

void Publication::Advance(std::shared_ptr<const v1::Model> description,
                          std::shared_ptr<const Snapshot> snapshot) {
  const std::lock_guard lock(mutex_);
  if (description != nullptr) {
    if (description_ != nullptr) {
      stats_.updates += Rise(description_->updates(), description->updates());
      stats_.discarded_updates +=
          Rise(description_->discarded_updates(), description->discarded_updates());
    }
    description_.swap(description);
    stats_.version = description_->version();
  }
  if (snapshot != nullptr) latest_.swap(snapshot);
}

void Publication::Pin(std::shared_ptr<const Snapshot> snapshot) {
  const std::lock_guard lock(mutex_);
  pinned_.swap(snapshot);
}

void Publication::SetError(const absl::Status& error) {
  const std::lock_guard lock(mutex_);
  error_ = error;
}

void Publication::Withdraw(const absl::Status& error) {
  std::shared_ptr<const Snapshot> latest;
  std::shared_ptr<const Snapshot> pinned;
  const std::lock_guard lock(mutex_);
  error_ = error;
  latest_.swap(latest);
  pinned_.swap(pinned);
}

void Publication::NoteStore(const StoreHead& head) {
  const std::lock_guard lock(mutex_);
  // A model that cannot be read has no description, and its version must still never fall.
  if (description_ == nullptr) stats_.version = head.version;
  stats_.checkpoint_version = head.checkpoints.back().version;
  stats_.checkpoint_time_seconds = head.checkpoints.back().create_time_seconds;
}

void Publication::Count(const v1::TrainResponse& response) {
  const std::lock_guard lock(mutex_);
  stats_.accepted_rows += response.accepted_rows();
  stats_.skipped_rows += response.skipped_rows();
  stats_.rejected_rows += response.rejected_rows_size();
  stats_.unknown_tokens += response.unknown_tokens();
}

bool Publication::settled() const {
  const std::lock_guard lock(mutex_);
  return latest_ != nullptr || !error_.ok();
}

absl::StatusOr<std::shared_ptr<const Snapshot>> Publication::Read(uint64_t min_version,
                                                                  bool ignore_pin) const {
  read_ = true;
  const std::lock_guard lock(mutex_);
  if (pinned_ != nullptr && !ignore_pin) {
    if (pinned_->version >= min_version) return pinned_;
    return absl::FailedPreconditionError(absl::StrCat("min_version is ", min_version, ", but ",
                                                      ModelName(stats_.id),
                                                      " is pinned to version ", pinned_->version));
  }
  if (latest_ != nullptr && latest_->version >= min_version) return latest_;
  if (!error_.ok()) return error_;
  if (latest_ != nullptr && stats_.version < min_version) {
    return absl::FailedPreconditionError(absl::StrCat("min_version is ", min_version, ", but ",
                                                      ModelName(stats_.id), " is at version ",
                                                      stats_.version));
  }
  return std::shared_ptr<const Snapshot>();
}

v1::Model Publication::Describe() const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const v1::Model> description = description_;
  const std::shared_ptr<const Snapshot> pinned = pinned_;
  const absl::Status error = error_;
  const ModelStats stats = stats_;
  lock.unlock();

  v1::Model model = description == nullptr ? v1::Model() : *description;
  model.set_name(ModelName(stats.id));
  model.set_version(stats.version);
  if (pinned != nullptr) {
    model.set_pinned_version(pinned->version);
    model.mutable_pinned()->set_feature_count(pinned->vocabulary->size());
    model.mutable_pinned()->set_cause_count(pinned->causes->names().size());
    model.mutable_pinned()->set_fingerprint(pinned->fingerprint);
  }
  if (!error.ok()) {
    model.set_state(v1::Model::STATE_FAILED);
    model.set_error(std::string(error.message()));
  }
  return model;
}

ModelStats Publication::Stats() const {
  const std::lock_guard lock(mutex_);
  ModelStats stats = stats_;
  stats.failed = !error_.ok();
  stats.score = std::numeric_limits<double>::quiet_NaN();
  if (description_ == nullptr) return stats;
  stats.size_bytes = description_->size_bytes();
  if (const auto& curve = description_->learning_curve(); !curve.empty()) {
    stats.score = curve.rbegin()->score();
  }
  return stats;
}

}  // namespace beliefnet::server
