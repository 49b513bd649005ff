#include "tests/server/storage/faulty_disk.h"

#include <sqlite3.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "core/base/random.h"

namespace beliefnet::server {
namespace {

struct Write {
  size_t offset;
  std::string bytes;
};

struct OpenFile {
  std::string path;
  const sqlite3_io_methods* real;
  sqlite3_io_methods methods;
  std::string synced;
  std::vector<Write> unsynced;
};

struct Disk {
  sqlite3_vfs* real = nullptr;
  sqlite3_vfs shim{};
  std::mutex mutex;
  std::condition_variable healed;
  std::map<sqlite3_file*, OpenFile> files;
  std::optional<Fault> fault;
  std::string path_part;
  uint64_t after = 0;
  bool struck = false;
  uint64_t syncs = 0;
  Random random{0};
};

Disk disk;

bool IsDue(const std::string& path, Fault fault) {
  const bool due =
      disk.fault == fault && disk.after == 0 && path.find(disk.path_part) != std::string::npos;
  disk.struck |= due;
  return due;
}

void CountOperation(const std::string& path) {
  if (disk.after > 0 && path.find(disk.path_part) != std::string::npos) --disk.after;
}

void Apply(const Write& write, std::string& image) {
  image.resize(std::max(image.size(), write.offset + write.bytes.size()));
  image.replace(write.offset, write.bytes.size(), write.bytes);
}

int OnWrite(sqlite3_file* handle, const void* data, int size, sqlite3_int64 offset) {
  const std::lock_guard lock(disk.mutex);
  OpenFile& file = disk.files.at(handle);
  if (IsDue(file.path, Fault::kDiskFull)) return SQLITE_FULL;
  if (IsDue(file.path, Fault::kPowerLoss)) return SQLITE_IOERR_WRITE;
  CountOperation(file.path);
  file.unsynced.push_back(
      {static_cast<size_t>(offset), std::string(static_cast<const char*>(data), size)});
  return file.real->xWrite(handle, data, size, offset);
}

// What is durable is `synced`, so the real disk need not be troubled.
int OnSync(sqlite3_file* handle, int) {
  std::unique_lock lock(disk.mutex);
  OpenFile& file = disk.files.at(handle);
  disk.healed.wait(lock, [&] { return !IsDue(file.path, Fault::kStall); });
  if (IsDue(file.path, Fault::kFailedSync) || IsDue(file.path, Fault::kPowerLoss)) {
    return SQLITE_IOERR_FSYNC;
  }
  CountOperation(file.path);
  ++disk.syncs;
  for (const Write& write : file.unsynced) Apply(write, file.synced);
  file.unsynced.clear();
  sqlite3_int64 size = 0;
  file.real->xFileSize(handle, &size);
  file.synced.resize(size);
  return SQLITE_OK;
}

int OnTruncate(sqlite3_file* handle, sqlite3_int64 size) {
  const std::lock_guard lock(disk.mutex);
  const OpenFile& file = disk.files.at(handle);
  if (IsDue(file.path, Fault::kPowerLoss)) return SQLITE_IOERR_TRUNCATE;
  return file.real->xTruncate(handle, size);
}

int OnClose(sqlite3_file* handle) {
  const std::lock_guard lock(disk.mutex);
  OpenFile file = std::move(disk.files.extract(handle).mapped());
  handle->pMethods = file.real;
  if (IsDue(file.path, Fault::kPowerLoss)) {
    const double share_kept = 0.5 * static_cast<double>(disk.random.Below(3));
    for (const Write& write : file.unsynced) {
      if (disk.random.Bernoulli(share_kept)) Apply(write, file.synced);
    }
    file.real->xTruncate(handle, 0);
    // SQLite's own layer takes less than 128 KiB at once.
    for (size_t offset = 0; offset < file.synced.size(); offset += 1 << 16) {
      const std::string_view piece = std::string_view(file.synced).substr(offset, 1 << 16);
      file.real->xWrite(handle, piece.data(), static_cast<int>(piece.size()),
                        static_cast<sqlite3_int64>(offset));
    }
  }
  return file.real->xClose(handle);
}

int OnOpen(sqlite3_vfs*, const char* path, sqlite3_file* handle, int flags, int* out_flags) {
  const int code = disk.real->xOpen(disk.real, path, handle, flags, out_flags);
  if (code != SQLITE_OK || path == nullptr) return code;
  const std::lock_guard lock(disk.mutex);
  OpenFile& file = disk.files[handle] = {path, handle->pMethods, *handle->pMethods};
  sqlite3_int64 size = 0;
  file.real->xFileSize(handle, &size);
  file.synced.resize(size);
  if (size > 0) file.real->xRead(handle, file.synced.data(), static_cast<int>(size), 0);
  file.methods.xWrite = OnWrite;
  file.methods.xSync = OnSync;
  file.methods.xTruncate = OnTruncate;
  file.methods.xClose = OnClose;
  handle->pMethods = &file.methods;
  return SQLITE_OK;
}

int OnDelete(sqlite3_vfs*, const char* path, int sync_directory) {
  const std::lock_guard lock(disk.mutex);
  if (IsDue(path, Fault::kPowerLoss)) return SQLITE_IOERR_DELETE;
  return disk.real->xDelete(disk.real, path, sync_directory);
}

}  // namespace

FaultyDisk::FaultyDisk() {
  disk.real = sqlite3_vfs_find(nullptr);
  disk.shim = *disk.real;
  disk.shim.zName = "faulty";
  disk.shim.xOpen = OnOpen;
  disk.shim.xDelete = OnDelete;
  sqlite3_vfs_register(&disk.shim, /*makeDflt=*/1);
}

FaultyDisk::~FaultyDisk() {
  Heal();
  sqlite3_vfs_unregister(&disk.shim);
  sqlite3_vfs_register(disk.real, /*makeDflt=*/1);
}

void FaultyDisk::Inject(Fault fault, const std::string& path_part, uint64_t after) {
  const std::lock_guard lock(disk.mutex);
  disk.fault = fault;
  disk.path_part = path_part;
  disk.after = after;
  disk.struck = false;
  disk.random = Random(after);
}

void FaultyDisk::Heal() {
  const std::lock_guard lock(disk.mutex);
  disk.fault.reset();
  disk.healed.notify_all();
}

bool FaultyDisk::struck() const {
  const std::lock_guard lock(disk.mutex);
  return disk.struck;
}

uint64_t FaultyDisk::syncs() const {
  const std::lock_guard lock(disk.mutex);
  return disk.syncs;
}

}  // namespace beliefnet::server
