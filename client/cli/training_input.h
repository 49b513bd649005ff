#ifndef BELIEFNET_CLIENT_CLI_TRAINING_INPUT_H_
#define BELIEFNET_CLIENT_CLI_TRAINING_INPUT_H_

// Reads the input of `train`. Files are loaded whole, to be sent in shuffled passes. A pipe may
// never end, so it is only read ahead for a moment: if it ends there it is as good as a file, and
// otherwise its rows go straight through, with a copy kept for further passes in case it does end.

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"
#include "client/cli/input.h"
#include "client/cli/model_setup.h"
#include "client/cli/training_run.h"
#include "client/formats/row_spool.h"

namespace beliefnet::cli {

class TrainingInput {
 public:
  // `input` must outlive the object.
  TrainingInput(Input& input, uint64_t seed) : input_(input), seed_(seed) {}

  // Reads until the input ends, slows to a trickle or has given more than is worth holding.
  absl::Status ReadAhead();
  // Whether reading ahead met the end of the input, or a bad line.
  bool stopped() const { return ended_ || !error_ahead_.ok(); }
  InputFeatures features() const;

  // Moves the whole input to the spool.
  absl::Status Load();
  // Instead sends it as it comes, until it ends, `seconds` are spent or Ctrl-C is pressed.
  absl::Status Stream(TrainingRun& run, std::optional<double> seconds, bool keep_copy);

  // Null unless it holds the whole input.
  formats::RowSpool* spool() const { return ended_ ? spool_.get() : nullptr; }

 private:
  absl::StatusOr<std::optional<v1::Rows>> Read(size_t max_rows);
  // The rows that were read ahead, and then the others.
  absl::StatusOr<std::optional<v1::Rows>> Next(size_t max_rows);

  Input& input_;
  uint64_t seed_;
  std::deque<v1::Rows> ahead_;
  std::unique_ptr<formats::RowSpool> spool_;
  // A bad line that was met while reading ahead, for after the rows before it.
  absl::Status error_ahead_;
  bool numbered_ = false;
  bool ended_ = false;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_TRAINING_INPUT_H_
