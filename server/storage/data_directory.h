#ifndef BELIEFNET_SERVER_STORAGE_DATA_DIRECTORY_H_
#define BELIEFNET_SERVER_STORAGE_DATA_DIRECTORY_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/storage/model_store.h"

namespace beliefnet::server {

// A folder with a store for each model, locked against other servers. The stores share nothing,
// not even a catalogue, so damage to one file reaches one model. Thread-safe for different keys.
class DataDirectory {
 public:
  // Creates the folder if it is missing, and clears away what an interrupted Install left.
  static absl::StatusOr<std::unique_ptr<DataDirectory>> Open(const std::string& path);
  ~DataDirectory();
  DataDirectory(const DataDirectory&) = delete;
  DataDirectory& operator=(const DataDirectory&) = delete;

  // What names a model's files: a hash in hexadecimal, so that no id becomes part of a path.
  static std::string KeyOf(const std::string& model_id);

  // The keys of the stores that were there at Open.
  const std::vector<std::string>& initial_keys() const { return initial_keys_; }
  std::string StorePath(const std::string& key) const;

  absl::StatusOr<std::unique_ptr<ModelStore>> OpenStore(const std::string& key) const;
  // Atomically gives the model a new store that holds `state` alone. A store that it had must be
  // closed, and is kept beside the new one as KEY.damaged.
  absl::Status Install(const std::string& model_id, const SavedState& state) const;
  // Removes every file of a closed store.
  absl::Status Remove(const std::string& key) const;

 private:
  DataDirectory(std::string path, int lock) : path_(std::move(path)), lock_(lock) {}
  absl::Status Survey();

  const std::string path_;
  const int lock_;
  std::vector<std::string> initial_keys_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_STORAGE_DATA_DIRECTORY_H_
