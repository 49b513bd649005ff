#include "client/cli/commands/commands.h"
#include "client/cli/session.h"
#include "client/cli/step.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Update(CommandLine& line) {
  SessionFlags where(line);
  StepFlags flags(line);
  RETURN_IF_ERROR(line.Parse({"tickets --server 127.0.0.1:50051", "digits.bnet --full-batch"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenToChange(where));
  ASSIGN_OR_RETURN(const auto step,
                   session.client().Update(session.id(), flags.schedule, flags.full_batch));
  RETURN_IF_ERROR(session.Save());
  return flags.PrintStep(step);
}

}  // namespace beliefnet::cli
