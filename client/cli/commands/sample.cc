#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands/commands.h"
#include "client/cli/json.h"
#include "client/cli/model_summary.h"
#include "client/cli/proto_fields.h"
#include "client/cli/session.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

// "cough, fever", with a count other than 1 as in "the:3".
std::string FeatureList(const WeightedFeatures& features) {
  return absl::StrJoin(features, ", ", [](std::string* out, const v1::WeightedFeature& feature) {
    out->append(feature.name());
    if (feature.weight() != 1) absl::StrAppend(out, ":", feature.weight());
  });
}

absl::Status PrintJsonLines(const v1::SampleResponse& response) {
  std::string text;
  for (const v1::SampleResponse::Row& row : response.rows()) {
    JsonObject()
        .AddJson("features", WeightsJson(row.features()))
        .AddJson("causes", JsonArrayOf(row.causes()))
        .AppendLineTo(text);
  }
  return Print(text);
}

}  // namespace

absl::Status Sample(CommandLine& line) {
  SessionFlags where(line);
  v1::SampleRequest request;
  OutputFormat format = OutputFormat::kTable;
  request.set_rows(10);
  FieldOption(line, "--rows N", request, "rows", "How many; 10 by default");
  FieldOption(line, "--seed N", request, "seed", "The same seed gives the same rows");
  FieldOption(line, "--tokens N", request, "tokens_per_row",
              "The length of a softmax model's rows");
  DeclareJsonAndCsv(line, format);
  RETURN_IF_ERROR(line.Parse({"faults.bnet", "topics.bnet --rows 100000 --json > rows.jsonl"}));
  if (request.rows() == 0) return absl::InvalidArgumentError("--rows must be at least 1");
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  request.set_model(session.id());
  if (format == OutputFormat::kJson) return session.client().Sample(request, PrintJsonLines);
  // Without its number, an empty row would be read back as a blank line.
  Table table(format, {"id", "causes", "features"});
  uint64_t id = 0;
  return session.client().Sample(request, [&](const v1::SampleResponse& response) {
    for (const v1::SampleResponse::Row& row : response.rows()) {
      table.Add(
          {std::to_string(++id), absl::StrJoin(row.causes(), ", "), FeatureList(row.features())});
    }
    return table.Print();
  });
}

}  // namespace beliefnet::cli
