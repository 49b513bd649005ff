#include "client/cli/commands/commands.h"
#include "client/cli/json.h"
#include "client/cli/node_names.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Neighbours(CommandLine& line) {
  SessionFlags where(line);
  Names feature(1);
  uint32_t top = 0;
  OutputFormat format = OutputFormat::kTable;
  line.Argument("FEATURE", feature.front(), "A feature's name");
  line.Option("--top N", top, "How many to list; 10 by default");
  DeclareJsonAndCsv(line, format);
  RETURN_IF_ERROR(line.Parse({"topics.bnet orbit", "baskets.bnet \"whole milk\" --top 5"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  RETURN_IF_ERROR(ModelNodes(session, /*for_training=*/false).Respell(feature));
  ASSIGN_OR_RETURN(const auto response,
                   session.client().FindNeighbours(session.id(), feature.front(), top));
  if (format == OutputFormat::kJson) return Print(Json(response) + "\n");
  Table table(format, {"feature", "cosine"});
  for (const v1::WeightedFeature& neighbour : response.neighbours()) {
    table.Add({neighbour.name(), Table::Cell::Probability(neighbour.weight())});
  }
  return table.Print();
}

}  // namespace beliefnet::cli
