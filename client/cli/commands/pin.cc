#include "client/cli/commands/commands.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Pin(CommandLine& line) {
  SessionFlags where(line);
  std::optional<uint64_t> version;
  bool release = false;
  OutputFormat format = OutputFormat::kTable;
  line.Option("--version N", version, "A checkpoint's version; by default one is taken now");
  line.Flag("--release", release, "Let queries follow training again");
  DeclareJson(line, format);
  RETURN_IF_ERROR(line.Parse({
      "tickets --server 127.0.0.1:50051",
      "tickets --server 127.0.0.1:50051 --release",
  }));
  if (release && version.has_value()) {
    return absl::InvalidArgumentError("give either --version or --release");
  }
  ASSIGN_OR_RETURN(const Session session, Session::OpenRemote(where));
  if (!release && !version.has_value()) {
    ASSIGN_OR_RETURN(const v1::Checkpoint now, session.client().CreateCheckpoint(session.id()));
    version = now.version();
  }
  ASSIGN_OR_RETURN(const v1::Model model, session.client().PinModel(session.id(), version));
  return PrintModel(model, format);
}

}  // namespace beliefnet::cli
