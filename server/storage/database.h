#ifndef BELIEFNET_SERVER_STORAGE_DATABASE_H_
#define BELIEFNET_SERVER_STORAGE_DATABASE_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct sqlite3;
struct sqlite3_stmt;

namespace beliefnet::server {

enum class Table { kHead, kChunks, kLog, kWriters };

// One SQLite file of tables that map a number to bytes. SQLite does not notice a changed byte in a
// value, so each row carries a checksum of its table, key and value.
//
// The file uses a rollback journal. A write-ahead log would sync less often, but SQLite takes a
// damaged or truncated one for an unfinished commit and silently drops every commit after that
// point. It would also write each batch and checkpoint twice.
//
// Errors are DATA_LOSS for damage, RESOURCE_EXHAUSTED for a full disk, and otherwise INTERNAL.
// Thread-compatible.
class Database {
 public:
  static constexpr uint64_t kMaxKey = std::numeric_limits<int64_t>::max();
  // Below SQLite's limit on a row, which is 10^9 bytes.
  static constexpr uint64_t kMaxValueBytes = uint64_t{900} << 20;

  using Visitor = absl::FunctionRef<absl::Status(uint64_t key, std::string_view value)>;

  static absl::StatusOr<Database> Create(const std::string& path);
  static absl::StatusOr<Database> Open(const std::string& path);

  // Makes all of the writes of `body` durable, or none. After a failure here every later
  // transaction fails too, because what is on the disk is unknown until the file is opened again.
  absl::Status Transact(absl::FunctionRef<absl::Status()> body);
  absl::Status Put(Table table, uint64_t key, std::string_view value);
  // Ranges include both ends.
  absl::Status Erase(Table table, uint64_t first, uint64_t last);
  // In order of key. An error from `visit` ends the scan.
  absl::Status Scan(Table table, uint64_t first, uint64_t last, Visitor visit);

  // Reads the whole file to check what checksums cannot, such as the list of free pages.
  absl::Status CheckStructure();

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Closer>;

  Database() = default;
  static absl::StatusOr<Database> Connect(const std::string& path, int flags);
  absl::Status Execute(const std::string& sql);
  absl::StatusOr<Statement> Prepare(const std::string& sql);
  absl::StatusOr<Statement> PrepareRange(const char* verb, Table table, uint64_t first,
                                         uint64_t last, const char* suffix);
  absl::StatusOr<std::string> ReadPragma(const char* name);
  absl::Status ToStatus(int code) const;

  std::unique_ptr<sqlite3, Closer> connection_;
  absl::Status write_error_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_STORAGE_DATABASE_H_
