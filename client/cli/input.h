#ifndef BELIEFNET_CLIENT_CLI_INPUT_H_
#define BELIEFNET_CLIENT_CLI_INPUT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"
#include "client/cli/command_line.h"
#include "client/cli/feature_map.h"
#include "client/cli/node_matcher.h"
#include "client/cli/node_names.h"
#include "client/cli/session.h"
#include "client/formats/row_reader.h"

namespace beliefnet::cli {

struct InputFlags {
  explicit InputFlags(CommandLine& line);

  formats::InputOptions options;
  v1::Unlisted unlisted = v1::UNLISTED_UNSPECIFIED;
  // Not an option: the rows are to be learned, and not to be asked about.
  bool for_training = false;
};

// The user's rows, on their way to the session's model. Notes on how the input was understood and
// on what was skipped go to standard error.
class Input {
 public:
  // `session` must outlive the input. Names in the input take the spellings of the model's
  // nodes or, where the model is yet to be made from a graph, of `graph_names`.
  static absl::StatusOr<Input> Open(const Session& session, const std::vector<std::string>& paths,
                                    const InputFlags& flags,
                                    std::vector<std::string> graph_names = {});

  // The next rows as the file has them, or nullopt at the end. A silent pipe gives empty batches.
  absl::StatusOr<std::optional<v1::Rows>> ReadRaw(size_t max_rows);
  // Makes such rows fit to send. The model must exist.
  absl::Status Prepare(v1::Rows& rows);
  // Both, and it waits out a silent pipe.
  absl::StatusOr<std::optional<v1::Rows>> Read(size_t max_rows);

  // Fails if the model knows none of the names in the first of these prepared rows. They would
  // teach it that nothing ever happens.
  absl::Status CheckSomeAreKnown(const v1::Rows& rows) const;

  const formats::RowReader& reader() const { return *reader_; }
  // The share of the input that has been read, unless it is a pipe.
  std::optional<double> done() const;

 private:
  Input(const Session& session, std::shared_ptr<ModelNodes> nodes,
        std::unique_ptr<formats::RowReader> reader, v1::Unlisted unlisted);

  absl::Status MeetModel(bool is_matrix, bool has_names);

  const Session& session_;
  // The reader holds them too.
  std::shared_ptr<ModelNodes> nodes_;
  std::unique_ptr<formats::RowReader> reader_;
  FeatureMap map_;
  std::optional<NodeMatcher> matcher_;
  v1::Unlisted unlisted_;
  size_t notes_said_ = 0;
  bool met_model_ = false;
  bool ended_ = false;
};

// Counts the rows that the server refused, and reports the first few.
class RejectedRows {
 public:
  void Add(const std::string& id, const v1::RowStatus& status);
  uint64_t count() const { return count_; }
  // With any such row, the error that has its own exit code, unless --skip-bad-rows excuses them.
  absl::Status Verdict(const InputFlags& flags) const;

 private:
  uint64_t count_ = 0;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_INPUT_H_
