#ifndef BELIEFNET_SERVER_STORAGE_MODEL_STORE_H_
#define BELIEFNET_SERVER_STORAGE_MODEL_STORE_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/storage/database.h"

namespace beliefnet::server {

// A whole model at one version.
struct SavedState {
  uint64_t version = 0;
  uint64_t rows_seen = 0;
  std::string bytes;
  // By a user, and not by the policy on logs.
  bool requested = false;
};

struct StoredCheckpoint {
  uint64_t version = 0;
  uint64_t rows_seen = 0;
  uint64_t size_bytes = 0;
  int64_t create_time_seconds = 0;
  uint64_t first_chunk = 0;
  bool requested = false;
};

// A command, under the version that it led to.
struct LogRecord {
  uint64_t version = 0;
  std::string bytes;
};

// The writers that a source has had, oldest first. Both are known by hashes of their names. A
// claim without writers removes the source.
struct SourceClaim {
  uint64_t source = 0;
  std::vector<uint64_t> writers;
};

// The index of a store. Every commit rewrites it, so a missing row elsewhere is noticed.
struct StoreHead {
  std::string model_id;
  // Of the last durable command or checkpoint.
  uint64_t version = 0;
  std::optional<uint64_t> pinned_version;
  // Oldest first. The log continues the last one.
  std::vector<StoredCheckpoint> checkpoints;
};

// The durable form of one model: its checkpoints, and the commands since the newest. Each write is
// atomic and durable when it returns, and after one fails all later ones do. Thread-safe, but
// checkpoints are added one at a time.
class ModelStore {
 public:
  // Leaves room for a version to rise for ever and still be a key.
  static constexpr uint64_t kMaxFirstVersion = Database::kMaxKey / 2;

  // Writes a new store at `path` and closes it.
  static absl::Status Create(const std::string& path, const std::string& model_id,
                             const SavedState& state);
  static absl::StatusOr<std::unique_ptr<ModelStore>> Open(const std::string& path);

  StoreHead head() const;

  // One commit. With nothing to add it still proves that the store can be written.
  absl::Status Append(std::span<const LogRecord> records, std::span<const SourceClaim> claims);
  // Drops the log up to `state`, and all checkpoints but the newest `kept`, the newest `kept` that
  // were requested, and the pinned one. It takes the place of one of the same version. It commits a
  // few chunks at a time, so that appends go on meanwhile.
  absl::Status AddCheckpoint(const SavedState& state, size_t kept);
  absl::Status SetPin(std::optional<uint64_t> version);

  // NOT_FOUND unless `version` is that of a checkpoint.
  absl::StatusOr<std::string> ReadCheckpoint(uint64_t version);
  // Visits the records after the newest checkpoint, and fails if the last is missing.
  absl::Status ReadLog(Database::Visitor visit);
  absl::StatusOr<std::vector<SourceClaim>> ReadClaims();
  absl::Status CheckStructure();

 private:
  ModelStore(Database database, StoreHead head)
      : database_(std::move(database)), head_(std::move(head)) {}

  absl::Status WriteChunks(uint64_t first_chunk, std::string_view bytes);
  // Commits `writes` and `head` together. The caller holds `mutex_`.
  absl::Status Commit(StoreHead head, absl::FunctionRef<absl::Status()> writes);

  mutable std::mutex mutex_;
  Database database_;
  StoreHead head_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_STORAGE_MODEL_STORE_H_
