#include "beliefnet/training_stream.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "client/connection.h"

namespace beliefnet::client {
namespace {

using Clock = std::chrono::steady_clock;
using Call = grpc::ClientReaderWriter<v1::TrainRequest, v1::TrainResponse>;

constexpr std::chrono::milliseconds kFirstPause(10);
constexpr std::chrono::milliseconds kLongestPause(500);

std::string RandomName() {
  std::random_device random;
  std::string name;
  for (int i = 0; i < 3; ++i) absl::StrAppend(&name, absl::Hex(random(), absl::kZeroPad8));
  return name;
}

// The codes with which gRPC reports a server that died, or that stopped in mid-call.
bool IsLostConnection(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) || absl::IsUnknown(status);
}

// The part of `schedule` that falls to rows `begin` up to `end` of `count`.
v1::Schedule SliceSchedule(v1::Schedule schedule, size_t begin, size_t end, size_t count) {
  if (end - begin == count || !schedule.has_end_progress()) return schedule;
  const double start = schedule.progress();
  const double stop = schedule.end_progress();
  const auto at = [&](size_t row) {
    return std::lerp(start, stop, static_cast<double>(row) / static_cast<double>(count));
  };
  schedule.set_progress(at(begin));
  schedule.set_end_progress(at(end));
  return schedule;
}

}  // namespace

// The caller's thread fills the window. A thread of the stream's own makes one call after another
// and reads the acknowledgements that empty the window, while a thread for each call writes it.
class TrainingStream::Pipeline {
 public:
  Pipeline(std::shared_ptr<const Connection> connection, const std::string& model,
           TrainingOptions options)
      : connection_(std::move(connection)),
        model_(ModelName(model)),
        options_(std::move(options)),
        next_offset_(options_.first_offset) {
    if (!options_.source.empty() || options_.reconnect_for.count() > 0) {
      position_.set_writer(RandomName());
      position_.set_source(options_.source.empty() ? "auto/" + RandomName() : options_.source);
    }
    thread_ = std::thread([this] { End(Run()); });
  }

  ~Pipeline() {
    Cancel();
    thread_.join();
  }

  absl::Status Send(v1::Rows rows, const BatchOptions& options) {
    const absl::StatusOr<std::vector<size_t>> ends = ChunkEnds(rows, options_.chunk);
    if (!ends.ok()) return ends.status();
    const size_t count = ends->back();
    if (!options.offsets.empty() && options.offsets.size() != count) {
      return absl::InvalidArgumentError(
          absl::StrCat("there are ", options.offsets.size(), " offsets for ", count, " rows"));
    }
    if (!options.offsets.empty() && position_.source().empty()) {
      return absl::InvalidArgumentError("offsets need a source");
    }
    size_t begin = 0;
    for (const size_t end : *ends) {
      v1::TrainRequest request = RequestFor(options, begin, end, count);
      if (ends->size() == 1) {
        request.mutable_rows()->Swap(&rows);
      } else {
        *request.mutable_rows() = SliceRows(rows, begin, end);
      }
      if (absl::Status status = Enqueue(std::move(request)); !status.ok()) return status;
      begin = end;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<TrainingSummary> Wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return window_.empty() || ended_; });
    if (!status_.ok()) return status_;
    return summary_;
  }

  absl::StatusOr<TrainingSummary> Finish() {
    absl::StatusOr<TrainingSummary> acknowledged = Wait();
    // Closing would end warm-up too, but unlike a flush it is not acknowledged or sent again.
    if (acknowledged.ok() && warming_up_) {
      Send({}, {.flush = true}).IgnoreError();
      acknowledged = Wait();
    }
    std::unique_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return ended_; });
    return acknowledged;
  }

  void Cancel() {
    const std::lock_guard lock(mutex_);
    if (ended_) return;
    status_.Update(absl::CancelledError("the training stream was cancelled"));
    if (context_ != nullptr) context_->TryCancel();
    changed_.notify_all();
  }

  TrainingSummary summary() const {
    const std::lock_guard lock(mutex_);
    return summary_;
  }

 private:
  struct Batch {
    // Shared with the writer, which may still hold it when its acknowledgement arrives.
    std::shared_ptr<const v1::TrainRequest> request;
    size_t bytes = 0;
  };

  v1::TrainRequest RequestFor(const BatchOptions& options, size_t begin, size_t end, size_t count) {
    v1::TrainRequest request;
    request.set_model(model_);
    *request.mutable_schedule() = SliceSchedule(options.schedule, begin, end, count);
    request.set_flush(options.flush && end == count);
    request.set_score_first(options.score_first);
    if (position_.source().empty()) return request;
    v1::Position& position = *request.mutable_position() = position_;
    if (options.offsets.empty()) {
      position.set_first_offset(next_offset_);
      next_offset_ += end - begin;
    } else {
      position.mutable_offsets()->Add(options.offsets.begin() + begin,
                                      options.offsets.begin() + end);
      next_offset_ = options.offsets[end - 1] + 1;
    }
    return request;
  }

  absl::Status Enqueue(v1::TrainRequest request) {
    const size_t bytes = request.ByteSizeLong();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return !status_.ok() || window_.empty() ||
             (window_.size() < options_.window_batches &&
              window_bytes_ + bytes <= options_.window_bytes);
    });
    if (!status_.ok()) return status_;
    if (closing_) return absl::FailedPreconditionError("the training stream is finished");
    window_.push_back({std::make_shared<const v1::TrainRequest>(std::move(request)), bytes});
    window_bytes_ += bytes;
    changed_.notify_all();
    return absl::OkStatus();
  }

  // Makes calls while there is something to send, until one fails for good.
  absl::Status Run() {
    std::chrono::milliseconds pause = kFirstPause;
    while (WaitForWork()) {
      absl::Status status = RunCall();
      std::unique_lock lock(mutex_);
      if (!status_.ok() || (closing_ && window_.empty())) break;
      if (status.ok()) status = absl::UnavailableError("the server ended the training stream");
      if (!IsLostConnection(status) || options_.reconnect_for.count() <= 0) return status;
      if (window_.empty()) continue;
      if (!lost_at_.has_value()) {
        lost_at_ = Clock::now();
        pause = kFirstPause;
        ++summary_.reconnections;
        lock.unlock();
        if (options_.on_reconnect) options_.on_reconnect(status);
        lock.lock();
      }
      if (Clock::now() - *lost_at_ >= options_.reconnect_for) return status;
      changed_.wait_for(lock, pause, [&] { return !status_.ok(); });
      pause = std::min(2 * pause, kLongestPause);
      lock.unlock();
      AwaitServer();
    }
    return absl::OkStatus();
  }

  // gRPC only works on a connection while a call waits for it, and calls to a server that is away
  // fail without waiting. This one waits, so that the server's return is noticed at once.
  void AwaitServer() const {
    const auto context = connection_->WithTimeout(kLongestPause)->CallContext();
    context->set_wait_for_ready(true);
    v1::GetModelRequest request;
    request.set_name(model_);
    v1::GetModelResponse ignored;
    connection_->models().GetModel(context.get(), request, &ignored);
  }

  // Returns false when there will be no more. Otherwise prepares the next call.
  bool WaitForWork() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !window_.empty() || closing_ || !status_.ok(); });
    context_ = connection_->StreamContext();
    written_ = 0;
    call_over_ = false;
    return status_.ok() && !window_.empty();
  }

  absl::Status RunCall() {
    const std::unique_ptr<Call> call = connection_->training().Train(context_.get());
    std::thread writer([&] { Write(*call); });
    absl::Status status = ReadReplies<v1::TrainResponse>(
        *context_, *call, [&](const v1::TrainResponse& response) { return Acknowledge(response); });
    {
      const std::lock_guard lock(mutex_);
      call_over_ = true;
      changed_.notify_all();
    }
    writer.join();
    status.Update(FromGrpc(call->Finish()));
    return status;
  }

  void Write(Call& call) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return written_ < window_.size() || closing_ || call_over_; });
      if (call_over_) return;
      if (written_ == window_.size()) break;
      const std::shared_ptr<const v1::TrainRequest> request = window_[written_++].request;
      lock.unlock();
      if (!call.Write(*request)) return;
      lock.lock();
    }
    lock.unlock();
    call.WritesDone();
  }

  absl::Status Acknowledge(const v1::TrainResponse& response) {
    std::unique_lock lock(mutex_);
    if (written_ == 0) return absl::InternalError("the server acknowledged a batch twice");
    const Batch batch = window_.front();
    lock.unlock();
    // The batch leaves the window afterwards, so that Wait returns after the last callback.
    if (options_.on_acknowledged) options_.on_acknowledged(response, acknowledged_rows_);
    lost_at_.reset();
    lock.lock();
    AddToSummary(response);
    acknowledged_rows_ += RowCount(batch.request->rows());
    window_.pop_front();
    window_bytes_ -= batch.bytes;
    --written_;
    changed_.notify_all();
    return absl::OkStatus();
  }

  void AddToSummary(const v1::TrainResponse& response) {
    summary_.version = response.version();
    summary_.accepted_rows += response.accepted_rows();
    summary_.skipped_rows += response.skipped_rows();
    summary_.rejected_rows += response.rejected_rows_size();
    summary_.unknown_tokens += response.unknown_tokens();
    if (!response.rejected_rows().empty()) {
      v1::RowStatus why = response.rejected_rows(0).status();
      Renumber(acknowledged_rows_ + response.rejected_rows(0).index(), why);
      summary_.first_rejection.Update({static_cast<absl::StatusCode>(why.code()), why.message()});
    }
    warming_up_ = response.warming_up();
  }

  void End(const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    status_.Update(status);
    ended_ = true;
    changed_.notify_all();
  }

  const std::shared_ptr<const Connection> connection_;
  const std::string model_;
  const TrainingOptions options_;
  v1::Position position_;
  // The caller's alone.
  uint64_t next_offset_;
  // The stream's thread's alone.
  uint64_t acknowledged_rows_ = 0;
  std::optional<Clock::time_point> lost_at_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  // Unacknowledged batches, of which the current call has been given the first `written_`.
  std::deque<Batch> window_;
  size_t window_bytes_ = 0;
  size_t written_ = 0;
  std::unique_ptr<grpc::ClientContext> context_;
  bool call_over_ = false;
  bool warming_up_ = false;
  bool closing_ = false;
  bool ended_ = false;
  absl::Status status_;
  TrainingSummary summary_;

  std::thread thread_;
};

TrainingStream::TrainingStream(std::shared_ptr<const Connection> connection,
                               const std::string& model, TrainingOptions options)
    : pipeline_(std::make_unique<Pipeline>(std::move(connection), model, std::move(options))) {}
TrainingStream::TrainingStream(TrainingStream&&) noexcept = default;
TrainingStream& TrainingStream::operator=(TrainingStream&&) noexcept = default;
TrainingStream::~TrainingStream() = default;

absl::Status TrainingStream::Send(v1::Rows rows, const BatchOptions& options) {
  return pipeline_->Send(std::move(rows), options);
}
absl::StatusOr<TrainingSummary> TrainingStream::Wait() { return pipeline_->Wait(); }
absl::StatusOr<TrainingSummary> TrainingStream::Finish() { return pipeline_->Finish(); }
void TrainingStream::Cancel() { pipeline_->Cancel(); }
TrainingSummary TrainingStream::summary() const { return pipeline_->summary(); }

}  // namespace beliefnet::client
