#include "client/cli/commands/commands.h"
#include "client/cli/model_setup.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Create(CommandLine& line) {
  SessionFlags where(line);
  ModelFlags flags(line);
  formats::InputOptions input;
  OutputFormat format = OutputFormat::kTable;
  line.Option("--vocab FILE", input.vocab, "Fix the features: line n names the nth");
  line.Option("--features N", input.features, "Fix the number of features");
  line.Option("--index-base 0|1", input.index_base,
              "The number that names the first; 1 by default");
  DeclareJson(line, format);
  RETURN_IF_ERROR(line.Parse({
      "faults.bnet --edges edges.csv --nodes nodes.csv",
      "tickets --server 127.0.0.1:50051 --layers 50,10 --half-life 100000",
  }));
  ASSIGN_OR_RETURN(const Session session, Session::OpenOrCreate(where));
  ASSIGN_OR_RETURN(ModelSetup setup, ModelSetup::Start(session, flags));
  ASSIGN_OR_RETURN(const InputFeatures features, DeclaredFeatures(input));
  ASSIGN_OR_RETURN(const v1::Model model, setup.Finish(features));
  RETURN_IF_ERROR(session.Save());
  return PrintModel(model, format);
}

}  // namespace beliefnet::cli
