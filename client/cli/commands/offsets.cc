#include <map>

#include "client/cli/commands/commands.h"
#include "client/cli/json.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Offsets(CommandLine& line) {
  SessionFlags where(line);
  OutputFormat format = OutputFormat::kTable;
  DeclareJsonAndCsv(line, format);
  RETURN_IF_ERROR(line.Parse({"tickets --server 127.0.0.1:50051"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  ASSIGN_OR_RETURN(const v1::GetOffsetsResponse response,
                   session.client().GetOffsets(session.id()));
  const std::map<std::string, uint64_t> sorted(response.offsets().begin(),
                                               response.offsets().end());
  Table table(format, {"source", "offset"});
  JsonObject offsets;
  for (const auto& [source, offset] : sorted) {
    table.Add({source, Table::Cell::Count(offset)});
    offsets.Add(source, offset);
  }
  if (format != OutputFormat::kJson) return table.Print();
  return Print(
      JsonObject().Add("version", response.version()).AddJson("offsets", offsets.Text()).Text() +
      "\n");
}

}  // namespace beliefnet::cli
