#include "server/storage/model_store.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/base/byte_codec.h"
#include "core/base/status_macros.h"

namespace beliefnet::server {
namespace {

constexpr size_t kChunkBytes = 1 << 20;
constexpr size_t kBytesPerCommit = 8 * kChunkBytes;

uint64_t LastChunk(const StoredCheckpoint& checkpoint) {
  return checkpoint.first_chunk + (std::max<uint64_t>(checkpoint.size_bytes, 1) - 1) / kChunkBytes;
}

std::string EncodeHead(const StoreHead& head) {
  ByteWriter writer;
  writer.WriteArray(head.model_id);
  writer.Write(head.version);
  writer.Write<uint8_t>(head.pinned_version.has_value());
  writer.Write(head.pinned_version.value_or(0));
  writer.Write<uint64_t>(head.checkpoints.size());
  for (const StoredCheckpoint& checkpoint : head.checkpoints) {
    writer.Write(checkpoint.version);
    writer.Write(checkpoint.rows_seen);
    writer.Write(checkpoint.size_bytes);
    writer.Write(checkpoint.create_time_seconds);
    writer.Write(checkpoint.first_chunk);
  }
  for (const StoredCheckpoint& checkpoint : head.checkpoints) {
    writer.Write<uint8_t>(checkpoint.requested);
  }
  return std::move(writer).bytes();
}

absl::Status DecodeHead(std::string_view bytes, StoreHead& head) {
  ByteReader reader(bytes);
  head.model_id = reader.ReadString();
  head.version = reader.Read<uint64_t>();
  const bool pinned = reader.Read<uint8_t>() != 0;
  if (const auto version = reader.Read<uint64_t>(); pinned) head.pinned_version = version;
  for (auto left = reader.Read<uint64_t>(); left > 0 && reader.ok(); --left) {
    head.checkpoints.push_back({.version = reader.Read<uint64_t>(),
                                .rows_seen = reader.Read<uint64_t>(),
                                .size_bytes = reader.Read<uint64_t>(),
                                .create_time_seconds = reader.Read<int64_t>(),
                                .first_chunk = reader.Read<uint64_t>()});
  }
  for (StoredCheckpoint& checkpoint : head.checkpoints) {
    checkpoint.requested = reader.remaining() > 0 && reader.Read<uint8_t>() != 0;
  }
  return reader.status();
}

// Adds `newest` to the head's history and returns the checkpoints that it displaces.
std::vector<StoredCheckpoint> Retain(StoredCheckpoint newest, size_t kept, StoreHead& head) {
  std::vector<StoredCheckpoint> dropped;
  if (!head.checkpoints.empty() && head.checkpoints.back().version == newest.version) {
    newest.requested |= head.checkpoints.back().requested;
    dropped.push_back(head.checkpoints.back());
    head.checkpoints.pop_back();
  }
  std::vector<StoredCheckpoint> retained = {newest};
  size_t requested = newest.requested ? 1 : 0;
  for (auto old = head.checkpoints.rbegin(); old != head.checkpoints.rend(); ++old) {
    const bool among_requested = old->requested && requested++ < kept;
    const bool wanted =
        retained.size() < kept || among_requested || old->version == head.pinned_version;
    (wanted ? retained : dropped).push_back(*old);
  }
  head.checkpoints.assign(retained.rbegin(), retained.rend());
  head.version = std::max(head.version, newest.version);
  return dropped;
}

}  // namespace

absl::Status ModelStore::Create(const std::string& path, const std::string& model_id,
                                const SavedState& state) {
  ASSIGN_OR_RETURN(Database database, Database::Create(path));
  return ModelStore(std::move(database), {.model_id = model_id}).AddCheckpoint(state, 1);
}

absl::StatusOr<std::unique_ptr<ModelStore>> ModelStore::Open(const std::string& path) {
  ASSIGN_OR_RETURN(Database database, Database::Open(path));
  StoreHead head;
  RETURN_IF_ERROR(database.Scan(
      Table::kHead, 0, 0, [&](uint64_t, std::string_view row) { return DecodeHead(row, head); }));
  if (head.checkpoints.empty()) return absl::DataLossError("the store is damaged: it has no head");
  return std::unique_ptr<ModelStore>(new ModelStore(std::move(database), std::move(head)));
}

StoreHead ModelStore::head() const {
  const std::lock_guard lock(mutex_);
  return head_;
}

absl::Status ModelStore::Append(std::span<const LogRecord> records,
                                std::span<const SourceClaim> claims) {
  const std::lock_guard lock(mutex_);
  StoreHead head = head_;
  if (!records.empty()) head.version = records.back().version;
  return Commit(std::move(head), [&] {
    for (const LogRecord& record : records) {
      RETURN_IF_ERROR(database_.Put(Table::kLog, record.version, record.bytes));
    }
    for (const SourceClaim& claim : claims) {
      ByteWriter writer;
      writer.WriteArray(claim.writers);
      RETURN_IF_ERROR(claim.writers.empty()
                          ? database_.Erase(Table::kWriters, claim.source, claim.source)
                          : database_.Put(Table::kWriters, claim.source, writer.bytes()));
    }
    // SQLite skips a write of the same bytes, but not a deletion and an insertion.
    return records.empty() ? database_.Erase(Table::kHead, 0, 0) : absl::OkStatus();
  });
}

absl::Status ModelStore::AddCheckpoint(const SavedState& state, size_t kept) {
  const std::vector<StoredCheckpoint> earlier = head().checkpoints;
  const StoredCheckpoint checkpoint = {
      .version = state.version,
      .rows_seen = state.rows_seen,
      .size_bytes = state.bytes.size(),
      .create_time_seconds = std::time(nullptr),
      .first_chunk = earlier.empty() ? 0 : LastChunk(earlier.back()) + 1,
      .requested = state.requested};
  std::string_view rest = state.bytes;
  uint64_t next_chunk = checkpoint.first_chunk;
  for (; rest.size() > kBytesPerCommit; next_chunk += kBytesPerCommit / kChunkBytes) {
    {
      const std::lock_guard lock(mutex_);
      RETURN_IF_ERROR(database_.Transact(
          [&] { return WriteChunks(next_chunk, rest.substr(0, kBytesPerCommit)); }));
    }
    rest.remove_prefix(kBytesPerCommit);
    // A mutex is not fair: without a pause, a waiting append would lose it to the next round.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  const std::lock_guard lock(mutex_);
  StoreHead head = head_;
  const std::vector<StoredCheckpoint> dropped = Retain(checkpoint, kept, head);
  return Commit(std::move(head), [&] {
    RETURN_IF_ERROR(WriteChunks(next_chunk, rest));
    // Later chunks are left from a checkpoint that a crash cut short.
    RETURN_IF_ERROR(database_.Erase(Table::kChunks, LastChunk(checkpoint) + 1, Database::kMaxKey));
    for (const StoredCheckpoint& old : dropped) {
      RETURN_IF_ERROR(database_.Erase(Table::kChunks, old.first_chunk, LastChunk(old)));
    }
    return database_.Erase(Table::kLog, 0, state.version);
  });
}

absl::Status ModelStore::SetPin(std::optional<uint64_t> version) {
  const std::lock_guard lock(mutex_);
  StoreHead head = head_;
  head.pinned_version = version;
  return Commit(std::move(head), [] { return absl::OkStatus(); });
}

absl::StatusOr<std::string> ModelStore::ReadCheckpoint(uint64_t version) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::find_if(head_.checkpoints.begin(), head_.checkpoints.end(),
                   [&](const StoredCheckpoint& stored) { return stored.version == version; });
  if (found == head_.checkpoints.end()) {
    return absl::NotFoundError(absl::StrCat("there is no checkpoint of version ", version));
  }
  std::string bytes;
  bytes.reserve(found->size_bytes);
  uint64_t next_chunk = found->first_chunk;
  RETURN_IF_ERROR(database_.Scan(Table::kChunks, found->first_chunk, LastChunk(*found),
                                 [&](uint64_t key, std::string_view chunk) {
                                   if (key == next_chunk++) bytes.append(chunk);
                                   return absl::OkStatus();
                                 }));
  if (bytes.size() != found->size_bytes) {
    return absl::DataLossError(
        absl::StrCat("the store is damaged: part of checkpoint ", version, " is missing"));
  }
  return bytes;
}

absl::Status ModelStore::ReadLog(Database::Visitor visit) {
  const std::lock_guard lock(mutex_);
  uint64_t reached = head_.checkpoints.back().version;
  RETURN_IF_ERROR(database_.Scan(Table::kLog, reached + 1, Database::kMaxKey,
                                 [&](uint64_t version, std::string_view record) {
                                   reached = version;
                                   return visit(version, record);
                                 }));
  if (reached == head_.version) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("the store is damaged: its log ends at version ", reached,
                                          " instead of ", head_.version));
}

absl::StatusOr<std::vector<SourceClaim>> ModelStore::ReadClaims() {
  const std::lock_guard lock(mutex_);
  std::vector<SourceClaim> claims;
  RETURN_IF_ERROR(database_.Scan(Table::kWriters, 0, Database::kMaxKey,
                                 [&](uint64_t source, std::string_view row) {
                                   ByteReader reader(row);
                                   claims.push_back({source, reader.ReadArray<uint64_t>()});
                                   return reader.status();
                                 }));
  return claims;
}

absl::Status ModelStore::CheckStructure() {
  const std::lock_guard lock(mutex_);
  return database_.CheckStructure();
}

absl::Status ModelStore::WriteChunks(uint64_t first_chunk, std::string_view bytes) {
  for (size_t start = 0; start < bytes.size(); start += kChunkBytes) {
    RETURN_IF_ERROR(database_.Put(Table::kChunks, first_chunk++, bytes.substr(start, kChunkBytes)));
  }
  return absl::OkStatus();
}

absl::Status ModelStore::Commit(StoreHead head, absl::FunctionRef<absl::Status()> writes) {
  RETURN_IF_ERROR(database_.Transact([&] {
    RETURN_IF_ERROR(writes());
    return database_.Put(Table::kHead, 0, EncodeHead(head));
  }));
  head_ = std::move(head);
  return absl::OkStatus();
}

}  // namespace beliefnet::server
