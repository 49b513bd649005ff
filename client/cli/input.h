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

  const formats::RowReader& reader() const { return *reader_; }
  // The share of the input that has been read, unless it is a pipe.
  std::optional<double> done() const;

 private:
  Input(const Session& session, std::unique_ptr<formats::RowReader> reader, v1::Unlisted unlisted,
        std::shared_ptr<std::optional<NodeNames>> fixed_nodes);

  absl::Status CreateMatcher(bool is_matrix);

  std::unique_ptr<formats::RowReader> reader_;
  const Session& session_;
  FeatureMap map_;
  // The nodes of a fixed model, from when the reader asks for them until the matcher has them.
  std::shared_ptr<std::optional<NodeNames>> fixed_nodes_;
  std::optional<NodeMatcher> matcher_;
  v1::Unlisted unlisted_;
  size_t notes_said_ = 0;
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
