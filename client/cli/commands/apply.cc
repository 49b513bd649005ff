#include "client/cli/commands/commands.h"
#include "client/cli/session.h"
#include "client/cli/step.h"
#include "core/base/status_macros.h"
#include "server/storage/files.h"

namespace beliefnet::cli {

absl::Status Apply(CommandLine& line) {
  SessionFlags where(line);
  StepFlags flags(line);
  std::string path;
  line.Argument("FILE", path, "From \"beliefnet statistics\", for the model as it is now");
  RETURN_IF_ERROR(line.Parse({"topics.bnet all.stats --full-batch"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenToChange(where));
  ASSIGN_OR_RETURN(const std::string statistics, server::ReadFile(path));
  ASSIGN_OR_RETURN(
      const auto step,
      session.client().ApplyStatistics(session.id(), statistics, flags.schedule, flags.full_batch));
  RETURN_IF_ERROR(session.Save());
  return flags.PrintStep(step);
}

}  // namespace beliefnet::cli
