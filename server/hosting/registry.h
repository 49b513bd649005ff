#ifndef BELIEFNET_SERVER_HOSTING_REGISTRY_H_
#define BELIEFNET_SERVER_HOSTING_REGISTRY_H_

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/hosting/hosted_model.h"
#include "server/hosting/hosting_context.h"

namespace beliefnet::server {

// The models of one server. Thread-safe. A `name` is "models/{id}".
//
// A store too damaged to give its model's id is listed as "damaged-KEY", and is also found by the
// id that it had.
class Registry {
 public:
  // Locks the data directory and starts to recover its models in the background.
  static absl::StatusOr<std::unique_ptr<Registry>> Open(const HostingOptions& options,
                                                        Observer& observer);
  ~Registry() { Close(); }

  // Checkpoints every stored model that has changed, drops all models and unlocks the data
  // directory. Only List may be in progress, or follow.
  void Close();

  // Whether every model has been recovered or has failed.
  bool settled() const;

  absl::StatusOr<std::shared_ptr<HostedModel>> Find(std::string_view name) const;
  // Find, and then HostedModel::Read.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Read(std::string_view name, uint64_t min_version,
                                                       const WorkContext& work,
                                                       bool ignore_pin = false) const;
  // At most `count` models, in order of id, starting after `after_id`.
  std::vector<std::shared_ptr<HostedModel>> List(std::string_view after_id = {},
                                                 size_t count = SIZE_MAX) const;

  absl::StatusOr<v1::Model> Create(const v1::CreateModelRequest& request, const WorkContext& work);
  // `file` is a model file.
  absl::StatusOr<v1::Model> Import(const std::string& id, std::string file, bool replace,
                                   const WorkContext& work);
  // For a replica, which stores nothing: creates or replaces a model, and keeps the file's version.
  absl::Status Mirror(const std::string& id, std::string file);
  absl::Status Delete(std::string_view name);

  const HostingOptions& options() const { return context_.options; }
  ThreadPool& pool() { return context_.pool; }
  // Keeps a core free of parallel work for the next second. With none free, a quick query now and
  // then waits out a time slice of the scheduler, which is many times its own cost.
  void ExpectQuickQueries() { context_.spare_core_until = SecondsFromNow(1); }

 private:
  class Reservation;

  Registry(const HostingOptions& options, Observer& observer,
           std::unique_ptr<DataDirectory> directory);

  void Discover(const std::string& key);
  absl::StatusOr<std::unique_ptr<ModelState>> LoadFile(std::string file);
  std::shared_ptr<HostedModel> Lookup(std::string_view id) const;
  absl::Status CheckRoom() const;
  // The caller holds the id's reservation.
  absl::StatusOr<v1::Model> Add(const std::string& id, std::unique_ptr<ModelState> state);

  HostingContext context_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<HostedModel>, std::less<>> models_;
  // Models that are being added, and count towards the limit.
  size_t adding_ = 0;
  // Keys of models that are being created, replaced or deleted, which is slow and holds no lock.
  std::set<std::string> reserved_;
  std::condition_variable released_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_REGISTRY_H_
