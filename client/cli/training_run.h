#ifndef BELIEFNET_CLIENT_CLI_TRAINING_RUN_H_
#define BELIEFNET_CLIENT_CLI_TRAINING_RUN_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "beliefnet/client.h"
#include "client/cli/input.h"
#include "client/cli/output.h"
#include "client/cli/session.h"

namespace beliefnet::cli {

struct RunOptions {
  // Names the input, so that the model skips the rows of it that it has already.
  std::string source;
  // Prints each row's score, as it was before the model learned from the row, as CSV.
  bool score_first = false;
  // 0 lets the run choose.
  uint32_t batch_rows = 0;
  // The budget in time, if there is one. Only then do batch sizes depend on the clock.
  std::optional<double> seconds;
  // A model file is saved this often, or less often if saving would slow training.
  double save_seconds = 5;
  std::chrono::milliseconds reconnect_for = client::TrainingOptions().reconnect_for;
};

// One training stream to a session's model, with what the command line adds to it: the clock, the
// progress bar, the count of rejected rows, and saving the model file now and then.
class TrainingRun {
 public:
  // `session` must outlive the run. The clock starts here.
  TrainingRun(const Session& session, const v1::Model& model, const RunOptions& options);

  // The rows that the next batch should have.
  size_t BatchRows() const;
  absl::Status Send(v1::Rows rows, const v1::Schedule& schedule, bool flush = false);
  // Shows progress and saves when it is time to. Call it often, also while no rows come.
  absl::Status Tick(std::optional<double> done, const std::string& detail);
  // Waits until the model has learned every batch, and returns its version.
  absl::StatusOr<uint64_t> Wait();
  // Ends the stream and saves the model.
  absl::StatusOr<client::TrainingSummary> Finish();

  uint64_t rows_sent() const { return rows_sent_; }
  // When the model will have learned the rows sent and `further_rows` more, at its recent rate.
  double ExpectedSeconds(size_t further_rows) const;
  // The time at which the last batch was learned.
  double seconds() const;
  bool warming_up() const;
  // Complete after Finish. A row that is rejected in every pass counts once.
  const RejectedRows& rejected() const { return rejected_; }

 private:
  struct SentBatch {
    uint64_t end_row = 0;
    double seconds = 0;
    bool repeat = false;
  };

  client::TrainingOptions StreamOptions();
  void Acknowledge(const v1::TrainResponse& response, uint64_t first_row);

  const Session& session_;
  const RunOptions options_;
  const size_t step_rows_;
  const bool is_noisy_or_;
  const Stopwatch clock_;
  ProgressBar bar_{"training"};
  uint64_t rows_sent_ = 0;
  uint64_t entries_sent_ = 0;
  uint64_t rows_saved_ = 0;
  uint64_t warm_up_end_row_;
  double warm_up_bytes_ = 0;
  double next_save_seconds_;

  // Guards what the stream's thread writes.
  mutable std::mutex mutex_;
  std::deque<SentBatch> unacknowledged_;
  uint64_t rows_learned_ = 0;
  double learned_at_seconds_ = 0;
  // Decayed sums, whose ratio is the recent rate.
  double recent_rows_ = 0;
  double recent_seconds_ = 0;
  bool warming_up_;
  RejectedRows rejected_;
  absl::Status print_status_;

  client::TrainingStream stream_;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_TRAINING_RUN_H_
