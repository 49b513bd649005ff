#ifndef BELIEFNET_CLIENT_CLI_STEP_H_
#define BELIEFNET_CLIENT_CLI_STEP_H_

// What `update` and `apply`, which each take one M-step, have in common.

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "beliefnet/v1/training_service.pb.h"
#include "client/cli/json.h"
#include "client/cli/output.h"
#include "client/cli/proto_fields.h"

namespace beliefnet::cli {

struct StepFlags {
  explicit StepFlags(CommandLine& line) {
    line.Flag("--full-batch", full_batch, "The rows are the whole data set: a step of batch EM");
    FieldOption(line, "--progress SHARE", schedule, "progress",
                "The part of a budget that is spent, from 0 to 1");
    FieldOption(line, "--dataset-rows N", schedule, "dataset_rows",
                "The rows of the data set that the steps repeat");
    DeclareJson(line, format);
  }

  template <typename Response>
  absl::Status PrintStep(const Response& step) const {
    if (format == OutputFormat::kJson) return Print(Json(step) + "\n");
    return Print(absl::StrCat(step.discarded() ? "Discarded a non-finite" : "Took a", " step with ",
                              Counted(step.rows(), "row"), "; the version is ", step.version(),
                              ".\n"));
  }

  v1::Schedule schedule;
  bool full_batch = false;
  OutputFormat format = OutputFormat::kTable;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_STEP_H_
