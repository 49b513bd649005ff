#include "absl/strings/strip.h"
#include "client/cli/commands/commands.h"
#include "client/cli/json.h"
#include "client/cli/model_summary.h"
#include "client/cli/proto_fields.h"
#include "client/cli/session.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status List(CommandLine& line) {
  using Cell = Table::Cell;
  SessionFlags where(line, SessionFlags::Model::kNone);
  OutputFormat format = OutputFormat::kTable;
  DeclareJsonAndCsv(line, format);
  RETURN_IF_ERROR(line.Parse({"--server 127.0.0.1:50051"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenRemote(where));
  ASSIGN_OR_RETURN(const std::vector<v1::Model> models, session.client().ListModels());
  if (format == OutputFormat::kJson) {
    return Print(JsonObject().AddJson("models", JsonArrayOf(models)).Text() + "\n");
  }
  Table table(format, {"name", "kind", "state", "version", "features", "causes", "rows_seen"});
  for (const v1::Model& model : models) {
    table.Add({std::string(absl::StripPrefix(model.name(), "models/")), KindName(model.spec()),
               EnumWord(model.state()), Cell::Count(model.version()),
               Cell::Count(model.feature_count()), Cell::Count(model.cause_count()),
               Cell::Count(model.rows_seen())});
  }
  return table.Print();
}

}  // namespace beliefnet::cli
