#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/commands/commands.h"
#include "client/cli/input.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"
#include "server/storage/files.h"

namespace beliefnet::cli {

absl::Status Statistics(CommandLine& line) {
  constexpr size_t kBatchRows = 4096;
  SessionFlags where(line);
  InputFlags input_flags(line);
  std::vector<std::string> paths;
  std::vector<std::string> added_paths;
  std::string out_path;
  uint64_t first_row = 0;
  line.Arguments("INPUT", paths, "Files, folders, or - for standard input", /*required=*/false);
  line.Option("--to FILE", out_path, "Where to write the sum");
  line.Require("--to");
  line.Option("--add FILE,FILE", added_paths, "Statistics of the same model to add");
  line.Option("--first-row N", first_row, "The rows of this step that come before INPUT's");
  RETURN_IF_ERROR(line.Parse({
      "topics.bnet first-half.txt --to first.stats",
      "topics.bnet second-half.txt --first-row 5000 --add first.stats --to all.stats",
  }));
  if (paths.empty() && added_paths.empty()) {
    return absl::InvalidArgumentError("give INPUT or --add");
  }
  input_flags.for_training = true;
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  ASSIGN_OR_RETURN(const v1::Model model, session.GetModel());
  std::vector<std::string> added;
  for (const std::string& path : added_paths) {
    ASSIGN_OR_RETURN(added.emplace_back(), server::ReadFile(path));
  }
  client::Source<v1::Rows> rows;
  if (!paths.empty()) {
    ASSIGN_OR_RETURN(Input opened, Input::Open(session, paths, input_flags));
    rows = [input = std::make_shared<Input>(std::move(opened)),
            first = true]() mutable -> absl::StatusOr<std::optional<v1::Rows>> {
      ASSIGN_OR_RETURN(std::optional<v1::Rows> batch, input->Read(kBatchRows));
      if (batch && std::exchange(first, false)) RETURN_IF_ERROR(input->CheckSomeAreKnown(*batch));
      return batch;
    };
  }
  ASSIGN_OR_RETURN(
      const client::Statistics sum,
      session.client().ComputeStatistics(session.id(), model.version(), rows, first_row, added));
  RETURN_IF_ERROR(WriteOutput(out_path, sum.data));
  Say(absl::StrCat(out_path, ": ", Counted(sum.rows, "row"), " under version ", model.version(),
                   "."));
  return absl::OkStatus();
}

}  // namespace beliefnet::cli
