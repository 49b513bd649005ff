#include "client/cli/training_input.h"

#include <algorithm>

#include "client/cli/interruption.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

constexpr size_t kReadRows = 2048;

// Reading ahead lasts a second from the first row, and longer while the pipe keeps up this rate.
constexpr double kReadAheadSeconds = 1;
constexpr double kBriskBytesPerSecond = 1 << 20;
constexpr size_t kReadAheadBytes = 64 << 20;
constexpr uint64_t kReadAheadRows = 250'000;

// The copy of a stream takes little memory, and is given up at this size on disk.
constexpr size_t kCopyMemoryBytes = 16 << 20;
constexpr uint64_t kCopyBytes = uint64_t{1} << 30;

}  // namespace

absl::StatusOr<std::optional<v1::Rows>> TrainingInput::Read(size_t max_rows) {
  ASSIGN_OR_RETURN(std::optional<v1::Rows> rows, input_.ReadRaw(max_rows));
  ended_ = !rows.has_value();
  if (!ended_ && client::RowCount(*rows) > 0) numbered_ = rows->has_sparse();
  return rows;
}

absl::StatusOr<std::optional<v1::Rows>> TrainingInput::Next(size_t max_rows) {
  if (ahead_.empty()) {
    RETURN_IF_ERROR(error_ahead_);
    return Read(max_rows);
  }
  v1::Rows& front = ahead_.front();
  const size_t count = client::RowCount(front);
  if (count > max_rows) {
    v1::Rows head = client::SliceRows(front, 0, max_rows);
    front = client::SliceRows(front, max_rows, count);
    return head;
  }
  v1::Rows rows = std::move(front);
  ahead_.pop_front();
  return rows;
}

InputFeatures TrainingInput::features() const {
  return {input_.reader().features(), numbered_, ended_};
}

absl::Status TrainingInput::ReadAhead() {
  std::optional<Stopwatch> since_first_row;
  for (size_t bytes = 0; bytes < kReadAheadBytes && !Interrupted();) {
    absl::StatusOr<std::optional<v1::Rows>> read = Read(kReadRows);
    error_ahead_ = read.status();
    if (!read.ok()) return ahead_.empty() ? error_ahead_ : absl::OkStatus();
    if (ended_) break;
    std::optional<v1::Rows>& rows = *read;
    if (client::RowCount(*rows) > 0) {
      if (!since_first_row.has_value()) since_first_row.emplace();
      bytes += rows->SpaceUsedLong();
      ahead_.push_back(*std::move(rows));
    }
    const double patience = kReadAheadSeconds + static_cast<double>(bytes) / kBriskBytesPerSecond;
    if (since_first_row.has_value() && since_first_row->seconds() > patience) break;
    if (input_.reader().report().rows >= kReadAheadRows) break;
  }
  return absl::OkStatus();
}

absl::Status TrainingInput::Load() {
  spool_ = formats::RowSpool::Create({.seed = seed_});
  ProgressBar bar("reading");
  while (!Interrupted()) {
    ASSIGN_OR_RETURN(const std::optional<v1::Rows> rows, Next(kReadRows));
    if (!rows.has_value()) break;
    if (client::RowCount(*rows) > 0) RETURN_IF_ERROR(spool_->Add(*rows));
    bar.Show(spool_->training_rows(), input_.done());
  }
  return absl::OkStatus();
}

absl::Status TrainingInput::Stream(TrainingRun& run, std::optional<double> seconds,
                                   bool keep_copy) {
  if (keep_copy) spool_ = formats::RowSpool::Create({seed_, kCopyMemoryBytes});
  uint64_t copied_bytes = 0;
  const auto spent = [&](size_t further_rows) -> std::optional<double> {
    if (!seconds.has_value()) return std::nullopt;
    return *seconds > 0 ? std::min(run.ExpectedSeconds(further_rows) / *seconds, 1.0) : 1.0;
  };
  // A pipe cannot be read again, so the rows that were read ahead are sent even after Ctrl-C.
  while ((!Interrupted() || !ahead_.empty()) && spent(0).value_or(0) < 1) {
    RETURN_IF_ERROR(run.Tick(seconds.has_value() ? spent(0) : input_.done(), ""));
    ASSIGN_OR_RETURN(std::optional<v1::Rows> rows, Next(run.BatchRows()));
    if (!rows.has_value()) return absl::OkStatus();
    const size_t count = client::RowCount(*rows);
    if (count == 0) continue;
    if (spool_ != nullptr) {
      copied_bytes += rows->ByteSizeLong();
      if (copied_bytes > kCopyBytes || !spool_->Add(*rows).ok()) spool_.reset();
    }
    v1::Schedule schedule;
    if (seconds.has_value()) {
      schedule.set_progress(*spent(0));
      schedule.set_end_progress(std::max(schedule.progress(), *spent(count)));
    }
    RETURN_IF_ERROR(input_.Prepare(*rows));
    RETURN_IF_ERROR(run.Send(*std::move(rows), schedule));
  }
  spool_.reset();
  return absl::OkStatus();
}

}  // namespace beliefnet::cli
