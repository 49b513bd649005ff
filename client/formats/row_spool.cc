// Each row goes to a random one of 256 buckets. While they fit in memory, a pass shuffles all rows
// at once. Past that, it visits the buckets in random order, loads as many as fit in a window and
// shuffles those. Every bucket is a uniform sample of the input, so the order of the input leaves
// no trace, and the disk sees only large reads.

#include "client/formats/row_spool.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "beliefnet/rows.h"
#include "client/formats/bucket_store.h"
#include "client/formats/errors.h"
#include "client/formats/row_builder.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

constexpr size_t kTrainingBuckets = 256;
constexpr size_t kHeldOutBucket = kTrainingBuckets;
constexpr size_t kMaxBatchBytes = 16 << 20;

// Unlike std::shuffle and the distributions, this gives the same numbers with every library.
class Random {
 public:
  Random(uint64_t seed, uint64_t stream) {
    std::seed_seq words = {seed, seed >> 32, stream, stream >> 32};
    engine_.seed(words);
  }
  size_t Below(size_t bound) { return absl::Uint128High64(absl::uint128(engine_()) * bound); }
  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

 private:
  std::mt19937_64 engine_;
};

// A record is this header and then three parts: feature ids, a serialised TokenRow or text; the
// counts of those ids, unless all are 1; and serialised Evidence. Padding aligns the next record.
struct Record {
  uint32_t row_bytes;
  uint32_t count_bytes;
  uint32_t evidence_bytes;

  const char* row() const { return reinterpret_cast<const char*>(this + 1); }
  const char* counts() const { return row() + row_bytes; }
  const char* evidence() const { return counts() + count_bytes; }
  size_t size() const {
    return (sizeof(Record) + row_bytes + count_bytes + evidence_bytes + 3) & ~size_t{3};
  }
  absl::string_view bytes() const { return {reinterpret_cast<const char*>(this), size()}; }
};

void EncodeRow(const v1::Rows& rows, int index, std::string& out) {
  out.resize(sizeof(Record));
  Record header = {};
  if (rows.has_sparse()) {
    const v1::SparseRows& sparse = rows.sparse();
    const uint32_t start = sparse.row_starts(index);
    const uint32_t size = sparse.row_starts(index + 1) - start;
    out.append(reinterpret_cast<const char*>(sparse.feature_ids().data() + start), 4 * size);
    const float* const counts = sparse.counts().empty() ? nullptr : sparse.counts().data() + start;
    if (counts && std::any_of(counts, counts + size, [](float count) { return count != 1; })) {
      header.count_bytes = 4 * size;
      out.append(reinterpret_cast<const char*>(counts), header.count_bytes);
    }
  } else if (rows.has_tokens()) {
    out += rows.tokens().rows(index).SerializeAsString();
  } else {
    out.append(rows.text().rows(index));
  }
  const size_t evidence_start = out.size();
  header.row_bytes = evidence_start - sizeof(Record) - header.count_bytes;
  if (!rows.evidence().empty()) out += rows.evidence(index).SerializeAsString();
  header.evidence_bytes = out.size() - evidence_start;
  out.resize(header.size());
  std::memcpy(out.data(), &header, sizeof(header));
}

void AppendSparse(const Record& record, v1::SparseRows& sparse) {
  const int start = sparse.feature_ids_size();
  const int size = record.row_bytes / 4;
  sparse.add_row_starts(start + size);
  if (size == 0) return;
  sparse.mutable_feature_ids()->Reserve(start + size);
  std::memcpy(sparse.mutable_feature_ids()->AddNAlreadyReserved(size), record.row(), 4 * size);
  if (record.count_bytes == 0 && sparse.counts().empty()) return;
  sparse.mutable_counts()->Resize(start + size, 1);
  std::memcpy(sparse.mutable_counts()->mutable_data() + start, record.counts(), record.count_bytes);
}

// Makes `record` row number `index` of `rows`.
bool DecodeRow(const Record& record, int index, v1::Rows& rows) {
  if (rows.has_sparse()) {
    AppendSparse(record, *rows.mutable_sparse());
  } else if (rows.has_text()) {
    rows.mutable_text()->add_rows(record.row(), record.row_bytes);
  } else if (!rows.mutable_tokens()->add_rows()->ParseFromArray(record.row(), record.row_bytes)) {
    return false;
  }
  if (record.evidence_bytes == 0 && rows.evidence().empty()) return true;
  while (rows.evidence_size() < index) rows.add_evidence();
  return rows.add_evidence()->ParseFromArray(record.evidence(), record.evidence_bytes);
}

void ListRecords(const char* data, size_t size, std::vector<const Record*>& records) {
  for (const char* const end = data + size; data < end; data += records.back()->size()) {
    records.push_back(reinterpret_cast<const Record*>(data));
  }
}

// What all rows of a spool have in common.
struct Shape {
  v1::Rows::FormCase form = v1::Rows::FORM_NOT_SET;
  v1::Unlisted unlisted = v1::UNLISTED_UNSPECIFIED;
};

class ShuffledPass final : public RowSpool::Pass {
 public:
  ShuffledPass(const BucketStore& store, std::vector<BucketStore::Block> blocks,
               size_t window_bytes, Shape shape, const Random& random)
      : store_(store),
        blocks_(std::move(blocks)),
        window_bytes_(window_bytes),
        shape_(shape),
        random_(random) {}

  absl::StatusOr<bool> Read(size_t max_rows, v1::Rows& rows) override {
    ResetRows(shape_.form, rows);
    rows.set_unlisted(shape_.unlisted);
    size_t count = 0;
    for (size_t bytes = 0; count < max_rows && bytes < kMaxBatchBytes; ++count) {
      if (next_record_ == records_.size()) {
        if (next_block_ == blocks_.size()) break;
        RETURN_IF_ERROR(LoadWindow());
      }
      // Shuffled rows lie all over memory, and waiting for them is most of a pass.
      const char* const soon = records_[std::min(next_record_ + 8, records_.size() - 1)]->row();
      __builtin_prefetch(soon - sizeof(Record));
      __builtin_prefetch(soon - sizeof(Record) + 64);  // The next cache line.
      const Record& record = *records_[next_record_++];
      if (!DecodeRow(record, count, rows)) return absl::DataLossError("a spooled row is damaged");
      bytes += record.size();
    }
    return count > 0;
  }

 private:
  absl::Status LoadWindow() {
    size_t end = next_block_;
    size_t bytes = 0;
    for (; end < blocks_.size() && bytes <= window_bytes_; ++end) {
      if (blocks_[end].data == nullptr) bytes += blocks_[end].size;
    }
    if (bytes > window_.capacity()) window_ = std::vector<char>();  // Frees before growing.
    window_.resize(bytes);
    records_.clear();
    next_record_ = 0;
    for (char* free = window_.data(); next_block_ < end; ++next_block_) {
      const BucketStore::Block& block = blocks_[next_block_];
      if (block.data == nullptr) RETURN_IF_ERROR(store_.Load(block, free));
      ListRecords(block.data ? block.data : std::exchange(free, free + block.size), block.size,
                  records_);
    }
    random_.Shuffle(records_);
    return absl::OkStatus();
  }

  const BucketStore& store_;
  const std::vector<BucketStore::Block> blocks_;
  const size_t window_bytes_;
  const Shape shape_;
  Random random_;
  size_t next_block_ = 0;
  std::vector<char> window_;
  std::vector<const Record*> records_;
  size_t next_record_ = 0;
};

class BucketSpool final : public RowSpool {
 public:
  explicit BucketSpool(const SpoolOptions& options)
      : options_(options),
        store_(kTrainingBuckets + 1, options.memory_bytes),
        random_(options.seed, 0) {}

  absl::Status Add(const v1::Rows& rows) override {
    const size_t count = client::RowCount(rows);
    if (count == 0) return absl::OkStatus();
    if (shape_.form != v1::Rows::FORM_NOT_SET && shape_.form != rows.form_case()) {
      return Malformed("the batches of a spool must all have one form");
    }
    shape_.form = rows.form_case();
    if (rows.unlisted() != v1::UNLISTED_UNSPECIFIED) shape_.unlisted = rows.unlisted();
    std::string record;
    for (size_t i = 0; i < count; ++i, ++training_rows_) {
      EncodeRow(rows, i, record);
      RETURN_IF_ERROR(store_.Append(random_.Below(kTrainingBuckets), record));
    }
    return absl::OkStatus();
  }

  absl::Status HoldOut(uint64_t count) override {
    if (count > training_rows_) {
      return Malformed("cannot hold out ", count, " of ", training_rows_, " rows");
    }
    training_rows_ -= count;
    held_out_rows_ += count;
    for (size_t bucket = 0; count > 0; ++bucket) {
      ASSIGN_OR_RETURN(const std::string bytes, store_.Take(bucket));
      std::vector<const Record*> records;
      ListRecords(bytes.data(), bytes.size(), records);
      // Draws each row with the chance that is left for it, and keeps the others in order.
      for (size_t i = 0; i < records.size(); ++i) {
        const bool held = random_.Below(records.size() - i) < count;
        count -= held;
        RETURN_IF_ERROR(store_.Append(held ? kHeldOutBucket : bucket, records[i]->bytes()));
      }
    }
    return absl::OkStatus();
  }

  uint64_t training_rows() const override { return training_rows_; }
  uint64_t held_out_rows() const override { return held_out_rows_; }

  std::unique_ptr<Pass> TrainingPass(uint64_t epoch) const override {
    std::vector<size_t> buckets(kTrainingBuckets);
    std::iota(buckets.begin(), buckets.end(), 0);
    return PassOver(std::move(buckets), Random(options_.seed, 2 + epoch));
  }

  std::unique_ptr<Pass> HeldOutPass() const override {
    return PassOver({kHeldOutBucket}, Random(options_.seed, 1));
  }

 private:
  std::unique_ptr<Pass> PassOver(std::vector<size_t> buckets, Random random) const {
    random.Shuffle(buckets);
    std::vector<BucketStore::Block> blocks;
    for (const size_t bucket : buckets) {
      // A bucket's blocks are in input order, and a window may hold only some of them.
      std::vector<BucketStore::Block> own = store_.Blocks(bucket);
      random.Shuffle(own);
      blocks.insert(blocks.end(), own.begin(), own.end());
    }
    return std::make_unique<ShuffledPass>(store_, std::move(blocks), options_.memory_bytes / 4,
                                          shape_, random);
  }

  const SpoolOptions options_;
  BucketStore store_;
  Random random_;
  Shape shape_;
  uint64_t training_rows_ = 0;
  uint64_t held_out_rows_ = 0;
};

}  // namespace

std::unique_ptr<RowSpool> RowSpool::Create(const SpoolOptions& options) {
  return std::make_unique<BucketSpool>(options);
}

}  // namespace beliefnet::formats
