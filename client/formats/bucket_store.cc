#include "client/formats/bucket_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

// /tmp is often memory, which is what the file is there to spare.
std::string TemporaryFolder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
}

absl::Status FileError(const char* action) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " a temporary file in ",
                                                 TemporaryFolder(), " (TMPDIR sets the folder)"));
}

// Repeats pread or pwrite until `size` bytes have moved.
template <typename Call, typename Byte>
bool Transfer(Call call, int file, Byte* data, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = call(file, data + done, size - done, offset + done);
    if (moved < 0 && errno == EINTR) continue;
    if (moved == 0) errno = EIO;
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

}  // namespace

BucketStore::BucketStore(size_t buckets, size_t memory_bytes)
    : buckets_(buckets), memory_bytes_(memory_bytes) {}

BucketStore::~BucketStore() {
  if (file_ >= 0) close(file_);
}

absl::Status BucketStore::Append(size_t bucket, absl::string_view record) {
  buckets_[bucket].tail.append(record.data(), record.size());
  tail_bytes_ += record.size();
  return tail_bytes_ > memory_bytes_ ? WriteTails() : absl::OkStatus();
}

absl::Status BucketStore::WriteTails() {
  if (file_ < 0) {
    std::string path = TemporaryFolder() + "/beliefnet-XXXXXX";
    file_ = mkostemp(path.data(), O_CLOEXEC);
    if (file_ < 0) return FileError("create");
    unlink(path.c_str());
  }
  for (Bucket& bucket : buckets_) {
    const size_t size = bucket.tail.size();
    if (size == 0) continue;
    if (!Transfer(pwrite, file_, bucket.tail.data(), size, file_bytes_)) return FileError("write");
    bucket.written.push_back({.file_offset = file_bytes_, .size = size});
    file_bytes_ += size;
    tail_bytes_ -= size;
    // Sorted input fills one bucket after another, so none may keep its capacity.
    std::string().swap(bucket.tail);
  }
  return absl::OkStatus();
}

std::vector<BucketStore::Block> BucketStore::Blocks(size_t bucket) const {
  std::vector<Block> blocks = buckets_[bucket].written;
  const std::string& tail = buckets_[bucket].tail;
  if (!tail.empty()) blocks.push_back({.data = tail.data(), .size = tail.size()});
  return blocks;
}

absl::Status BucketStore::Load(const Block& block, char* out) const {
  if (block.data != nullptr) {
    std::memcpy(out, block.data, block.size);
  } else if (!Transfer(pread, file_, out, block.size, block.file_offset)) {
    return FileError("read");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> BucketStore::Take(size_t bucket) {
  std::string records;
  for (const Block& block : Blocks(bucket)) {
    records.resize(records.size() + block.size);
    RETURN_IF_ERROR(Load(block, &records[records.size() - block.size]));
  }
  tail_bytes_ -= std::exchange(buckets_[bucket], {}).tail.size();
  return records;
}

}  // namespace beliefnet::formats
