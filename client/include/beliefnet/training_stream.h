#ifndef BELIEFNET_TRAINING_STREAM_H_
#define BELIEFNET_TRAINING_STREAM_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "beliefnet/rows.h"
#include "beliefnet/v1/training_service.pb.h"

namespace beliefnet::client {

class Connection;

struct TrainingOptions {
  // Names where the rows come from, such as a file or a Kafka partition. The model stores the
  // offset of the source's last row and skips rows up to it, so a program that restarts may send
  // everything again, or continue from Client::NextOffset. A newer stream on the same source ends
  // this one with ABORTED. When empty, the stream uses a random name under "auto/", which counts
  // each row once across reconnections and which the server forgets in time.
  std::string source;
  // The offset of the first row. Later rows count up from it.
  uint64_t first_offset = 0;
  // How long to keep reconnecting, with no acknowledgement, before the stream fails. With
  // zero it never reconnects, and so needs no source unless one is named.
  std::chrono::milliseconds reconnect_for = std::chrono::minutes(2);
  // Send waits while this much is unacknowledged. More hides more latency and holds more memory.
  size_t window_batches = 32;
  size_t window_bytes = 32 << 20;
  // A larger batch travels as several, each with its own acknowledgement.
  ChunkLimits chunk;
  // Called for each acknowledgement, in order, on the stream's own thread; it must not call the
  // stream. `first_row` counts the rows sent before the batch.
  std::function<void(const v1::TrainResponse& response, uint64_t first_row)> on_acknowledged;
  // Called on the same thread, with the cause, when the connection is lost.
  std::function<void(const absl::Status& cause)> on_reconnect;
};

struct BatchOptions {
  v1::Schedule schedule;
  // Ends warm-up after this batch.
  bool flush = false;
  // Has the acknowledgement score the rows as they were before learning.
  bool score_first = false;
  // Empty, to count on from the last row, or each row's offset in the source, ascending.
  std::vector<uint64_t> offsets;
};

// The sum of the acknowledgements so far.
struct TrainingSummary {
  // Includes every acknowledged batch: pass it as a query's `min_version`.
  uint64_t version = 0;
  uint64_t accepted_rows = 0;
  // Rows that the model had already, from an earlier run or from before a reconnection.
  uint64_t skipped_rows = 0;
  uint64_t rejected_rows = 0;
  uint64_t unknown_tokens = 0;
  uint64_t reconnections = 0;
  // Why the first rejected row was rejected.
  absl::Status first_rejection;
};

// A pipelined stream of training batches, from Client::OpenTrainingStream. It keeps each batch
// until the server has made it durable; when the connection breaks it reconnects and sends the
// unacknowledged ones again, in order, and each row counts once.
//
// One thread at a time may call Send, Wait and Finish. Cancel and summary are thread-safe.
class TrainingStream {
 public:
  TrainingStream(std::shared_ptr<const Connection> connection, const std::string& model,
                 TrainingOptions options);
  TrainingStream(TrainingStream&&) noexcept;
  TrainingStream& operator=(TrainingStream&&) noexcept;
  // Cancels a stream that is not finished: its unacknowledged batches may or may not count.
  ~TrainingStream();

  // Queues a batch, waiting while the window is full. A batch of the wrong shape is
  // INVALID_ARGUMENT and leaves the stream usable; any other error is the one that ended it.
  absl::Status Send(v1::Rows rows, const BatchOptions& options = {});
  // Waits until every batch is acknowledged.
  absl::StatusOr<TrainingSummary> Wait();
  // Waits likewise and closes the stream, at which a model that is warming up builds itself.
  absl::StatusOr<TrainingSummary> Finish();
  // Makes waiting and later calls fail with CANCELLED.
  void Cancel();

  TrainingSummary summary() const;

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace beliefnet::client

#endif  // BELIEFNET_TRAINING_STREAM_H_
