#ifndef BELIEFNET_CLIENT_FORMATS_ROW_SPOOL_H_
#define BELIEFNET_CLIENT_FORMATS_ROW_SPOOL_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"

namespace beliefnet::formats {

struct SpoolOptions {
  uint64_t seed = 0;
  // Rows beyond this size go to an unlinked file in $TMPDIR, or else /var/tmp.
  size_t memory_bytes = size_t{256} << 20;
};

// Takes rows once and gives them back in shuffled passes, without their ids. The same rows and
// options give the same passes, however the rows were cut into batches. Not thread-safe.
class RowSpool {
 public:
  // One reading of the rows. It must not outlive its spool. Several may be open at once.
  class Pass {
   public:
    virtual ~Pass() = default;
    // Replaces `rows` by the next `max_rows` and returns true, or returns false at the end. Only
    // the last batch, and one that has reached 16 MiB, is shorter.
    virtual absl::StatusOr<bool> Read(size_t max_rows, v1::Rows& rows) = 0;
  };

  static std::unique_ptr<RowSpool> Create(const SpoolOptions& options);
  virtual ~RowSpool() = default;

  // All batches have one form, and come before HoldOut and the first pass.
  virtual absl::Status Add(const v1::Rows& rows) = 0;
  // Moves `count` rows, drawn uniformly, from the training rows to the held-out ones. No pass may
  // be open.
  virtual absl::Status HoldOut(uint64_t count) = 0;

  virtual uint64_t training_rows() const = 0;
  virtual uint64_t held_out_rows() const = 0;

  // Every training row once, in an order that depends on the seed and `epoch`.
  virtual std::unique_ptr<Pass> TrainingPass(uint64_t epoch) const = 0;
  // Every held-out row once, always in the same order.
  virtual std::unique_ptr<Pass> HeldOutPass() const = 0;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_ROW_SPOOL_H_
