#include "server/storage/data_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "server/storage/files.h"

namespace beliefnet::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeyLength = 32;
constexpr char kStore[] = ".sqlite";
constexpr char kStoreJournal[] = ".sqlite-journal";
constexpr char kDraft[] = ".new";
constexpr char kDraftJournal[] = ".new-journal";
constexpr char kDamaged[] = ".damaged";

absl::Status RemoveFile(const std::string& path) {
  return unlink(path.c_str()) == 0 || errno == ENOENT ? absl::OkStatus()
                                                      : SystemError("remove", path);
}

// The log holds users' rows, so only the owner may enter a folder that is made here.
absl::Status MakeDirectory(const fs::path& path) {
  if (access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  RETURN_IF_ERROR(MakeDirectory(path.parent_path()));
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) return SystemError("create", path);
  return SyncDirectory(path.parent_path());
}

}  // namespace

absl::StatusOr<std::unique_ptr<DataDirectory>> DataDirectory::Open(const std::string& path) {
  std::error_code error;
  const fs::path folder = fs::absolute(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot use ", path));
  RETURN_IF_ERROR(MakeDirectory(folder));
  const std::string lock_path = folder / "lock";
  const int lock = open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock < 0) return SystemError("write", lock_path);
  std::unique_ptr<DataDirectory> directory(new DataDirectory(folder / "", lock));
  if (flock(lock, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return SystemError("lock", lock_path);
    return absl::FailedPreconditionError(
        absl::StrCat("the data directory ", path, " is in use by another server"));
  }
  RETURN_IF_ERROR(directory->Survey());
  return directory;
}

DataDirectory::~DataDirectory() { close(lock_); }

absl::Status DataDirectory::Survey() {
  std::error_code error;
  for (fs::directory_iterator entry(path_, error), end; entry != end; entry.increment(error)) {
    const std::string key = entry->path().stem();
    if (key.size() != kKeyLength || key.find_first_not_of("0123456789abcdef") != key.npos) continue;
    const std::string extension = entry->path().extension();
    if (extension == kStore) initial_keys_.push_back(key);
    if (extension == kDraft || extension == kDraftJournal) {
      RETURN_IF_ERROR(RemoveFile(entry->path()));
    }
  }
  return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot list ", path_));
}

std::string DataDirectory::KeyOf(const std::string& model_id) {
  const XXH128_hash_t hash = XXH3_128bits(model_id.data(), model_id.size());
  return absl::StrFormat("%016x%016x", hash.high64, hash.low64);
}

std::string DataDirectory::StorePath(const std::string& key) const { return path_ + key + kStore; }

absl::StatusOr<std::unique_ptr<ModelStore>> DataDirectory::OpenStore(const std::string& key) const {
  ASSIGN_OR_RETURN(std::unique_ptr<ModelStore> store, ModelStore::Open(StorePath(key)));
  if (KeyOf(store->head().model_id) != key) {
    return absl::DataLossError("the store is that of another model: its file was renamed");
  }
  return store;
}

absl::Status DataDirectory::Install(const std::string& model_id, const SavedState& state) const {
  const std::string stem = path_ + KeyOf(model_id);
  const std::string draft = stem + kDraft;
  const std::string store = stem + kStore;
  const absl::Cleanup remover = [&] {
    RemoveFile(draft).IgnoreError();
    RemoveFile(stem + kDraftJournal).IgnoreError();
  };
  // SQLite would make the file readable by all.
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (descriptor < 0) return SystemError("write", draft);
  close(descriptor);
  RETURN_IF_ERROR(ModelStore::Create(draft, model_id, state));

  if (access(store.c_str(), F_OK) == 0) {
    RETURN_IF_ERROR(RemoveFile(stem + kDamaged));
    if (link(store.c_str(), (stem + kDamaged).c_str()) != 0) return SystemError("keep", store);
  }
  // SQLite would apply an earlier file's journal to this one.
  RETURN_IF_ERROR(RemoveFile(stem + kStoreJournal));
  if (rename(draft.c_str(), store.c_str()) != 0) return SystemError("write", store);
  return SyncDirectory(path_);
}

absl::Status DataDirectory::Remove(const std::string& key) const {
  for (const char* extension : {kDamaged, kStore, kStoreJournal}) {
    RETURN_IF_ERROR(RemoveFile(path_ + key + extension));
  }
  return SyncDirectory(path_);
}

}  // namespace beliefnet::server
