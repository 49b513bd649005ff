#include "server/storage/database.h"

#include <sqlite3.h>

#include <array>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/base/checksum.h"
#include "core/base/status_macros.h"
#include "server/storage/model_file.h"

namespace beliefnet::server {
namespace {

constexpr int kApplicationId = 0x424c464e;  // "BLFN"
constexpr std::array<const char*, 4> kTableNames = {"head", "chunks", "log", "writers"};

// FULL survives power loss only because the lock is exclusive: a commit then ends by zeroing the
// journal's header and syncing it, where otherwise it unlinks the journal and does not sync that.
// Without spilling, a commit syncs the journal once however large it is. Some builds of SQLite
// overwrite deleted rows by default, which would double the writing.
constexpr char kSettings[] =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA cache_spill = OFF;"
    "PRAGMA secure_delete = OFF; PRAGMA cell_size_check = ON; PRAGMA trusted_schema = OFF;";

const char* NameOf(Table table) { return kTableNames[static_cast<size_t>(table)]; }

int64_t RowChecksum(Table table, uint64_t key, std::string_view value) {
  return static_cast<int64_t>(Checksum(value, Checksum(NameOf(table), key)));
}

std::string_view ColumnBytes(sqlite3_stmt* statement, int column) {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement, column))};
}

absl::Status Damaged(const std::string& detail) {
  return absl::DataLossError(absl::StrCat("the store is damaged: ", detail));
}

}  // namespace

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void Database::Closer::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

absl::StatusOr<Database> Database::Connect(const std::string& path, int flags) {
  Database database;
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &connection,
                                   flags | SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database.connection_.reset(connection);
  RETURN_IF_ERROR(database.ToStatus(code));
  // This lets SQLite read what is left of a truncated file, so that its checkpoints can be rescued.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
  return database;
}

absl::StatusOr<Database> Database::Create(const std::string& path) {
  ASSIGN_OR_RETURN(Database database, Connect(path, SQLITE_OPEN_CREATE));
  RETURN_IF_ERROR(database.Execute(absl::StrCat("PRAGMA page_size = 16384;", kSettings)));
  std::string schema = absl::StrCat("PRAGMA application_id = ", kApplicationId,
                                    "; PRAGMA user_version = ", kFormatVersion, ";");
  for (const char* name : kTableNames) {
    absl::StrAppend(&schema, "CREATE TABLE ", name,
                    " (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, value BLOB NOT NULL);");
  }
  RETURN_IF_ERROR(database.Transact([&] { return database.Execute(schema); }));
  return database;
}

absl::StatusOr<Database> Database::Open(const std::string& path) {
  ASSIGN_OR_RETURN(Database database, Connect(path, 0));
  RETURN_IF_ERROR(database.Execute(kSettings));
  ASSIGN_OR_RETURN(const std::string application, database.ReadPragma("application_id"));
  if (application != absl::StrCat(kApplicationId)) return Damaged("it is not a beliefnet store");
  ASSIGN_OR_RETURN(const std::string format, database.ReadPragma("user_version"));
  if (format != absl::StrCat(kFormatVersion)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the store has format ", format, ", and this release reads format ", kFormatVersion));
  }
  return database;
}

absl::Status Database::Transact(absl::FunctionRef<absl::Status()> body) {
  RETURN_IF_ERROR(write_error_);
  write_error_ = Execute("BEGIN IMMEDIATE");
  if (write_error_.ok()) write_error_ = body();
  if (write_error_.ok()) write_error_ = Execute("COMMIT");
  // SQLite has already rolled back after some errors, and the next opening does if this fails.
  if (!write_error_.ok()) Execute("ROLLBACK").IgnoreError();
  return write_error_;
}

absl::Status Database::Put(Table table, uint64_t key, std::string_view value) {
  ASSIGN_OR_RETURN(const Statement statement,
                   Prepare(absl::StrCat("REPLACE INTO ", NameOf(table), " VALUES (?, ?, ?)")));
  sqlite3_bind_int64(statement.get(), 1, static_cast<int64_t>(key));
  sqlite3_bind_int64(statement.get(), 2, RowChecksum(table, key, value));
  RETURN_IF_ERROR(
      ToStatus(sqlite3_bind_blob64(statement.get(), 3, value.data(), value.size(), SQLITE_STATIC)));
  return ToStatus(sqlite3_step(statement.get()));
}

absl::Status Database::Erase(Table table, uint64_t first, uint64_t last) {
  ASSIGN_OR_RETURN(const Statement statement, PrepareRange("DELETE", table, first, last, ""));
  return ToStatus(sqlite3_step(statement.get()));
}

absl::Status Database::Scan(Table table, uint64_t first, uint64_t last, Visitor visit) {
  ASSIGN_OR_RETURN(const Statement statement, PrepareRange("SELECT key, checksum, value", table,
                                                           first, last, " ORDER BY key"));
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement.get())) == SQLITE_ROW) {
    const auto key = static_cast<uint64_t>(sqlite3_column_int64(statement.get(), 0));
    const std::string_view value = ColumnBytes(statement.get(), 2);
    if (sqlite3_column_int64(statement.get(), 1) != RowChecksum(table, key, value)) {
      return Damaged(absl::StrCat("row ", key, " of table ", NameOf(table), " fails its checksum"));
    }
    RETURN_IF_ERROR(visit(key, value));
  }
  return ToStatus(code);
}

absl::Status Database::CheckStructure() {
  ASSIGN_OR_RETURN(const std::string verdict, ReadPragma("quick_check(1)"));
  return verdict == "ok" ? absl::OkStatus() : Damaged(verdict);
}

absl::Status Database::Execute(const std::string& sql) {
  return ToStatus(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

absl::StatusOr<Database::Statement> Database::Prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  RETURN_IF_ERROR(
      ToStatus(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr)));
  return Statement(statement);
}

absl::StatusOr<Database::Statement> Database::PrepareRange(const char* verb, Table table,
                                                           uint64_t first, uint64_t last,
                                                           const char* suffix) {
  return Prepare(absl::StrCat(verb, " FROM ", NameOf(table), " WHERE key BETWEEN ", first, " AND ",
                              last, suffix));
}

absl::StatusOr<std::string> Database::ReadPragma(const char* name) {
  ASSIGN_OR_RETURN(const Statement statement, Prepare(absl::StrCat("PRAGMA ", name)));
  RETURN_IF_ERROR(ToStatus(sqlite3_step(statement.get())));
  return std::string(ColumnBytes(statement.get(), 0));
}

absl::Status Database::ToStatus(int code) const {
  switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
      return absl::OkStatus();
    case SQLITE_FULL:
      return absl::ResourceExhaustedError("the store cannot be written: the disk is full");
    // The statements are fixed, so one that SQLite rejects has met a damaged schema.
    case SQLITE_ERROR:
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return Damaged(sqlite3_errmsg(connection_.get()));
    default:
      std::string message = absl::StrCat("the store failed: ", sqlite3_errstr(code));
      if (const int error = sqlite3_system_errno(connection_.get()); error != 0) {
        absl::StrAppend(&message, " (", std::generic_category().message(error), ")");
      }
      return absl::InternalError(message);
  }
}

}  // namespace beliefnet::server
