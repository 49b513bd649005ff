#ifndef BELIEFNET_CLIENT_FORMATS_BUCKET_STORE_H_
#define BELIEFNET_CLIENT_FORMATS_BUCKET_STORE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace beliefnet::formats {

// Collects records in numbered buckets: in memory up to a bound and, past it, in one unlinked
// temporary file. A bucket is a sequence of blocks, and no record spans two of them.
class BucketStore {
 public:
  struct Block {
    // The bytes, if they are in memory. Valid until the store changes.
    const char* data = nullptr;
    uint64_t file_offset = 0;
    size_t size = 0;
  };

  BucketStore(size_t buckets, size_t memory_bytes);
  BucketStore(const BucketStore&) = delete;
  BucketStore& operator=(const BucketStore&) = delete;
  ~BucketStore();

  size_t size() const { return buckets_.size(); }
  absl::Status Append(size_t bucket, absl::string_view record);
  std::vector<Block> Blocks(size_t bucket) const;
  // Copies a block to `out`, which has room for it.
  absl::Status Load(const Block& block, char* out) const;
  // Empties a bucket and returns its records, in the order in which they came.
  absl::StatusOr<std::string> Take(size_t bucket);

 private:
  struct Bucket {
    std::vector<Block> written;
    std::string tail;
  };

  absl::Status WriteTails();

  std::vector<Bucket> buckets_;
  const size_t memory_bytes_;
  size_t tail_bytes_ = 0;
  int file_ = -1;
  uint64_t file_bytes_ = 0;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_BUCKET_STORE_H_
