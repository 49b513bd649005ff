#include "absl/strings/str_cat.h"
#include "client/cli/commands/commands.h"
#include "client/cli/json.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

using Cell = Table::Cell;

absl::Status PrintCsv(const std::vector<OutlineEntry>& outline) {
  Table table(OutputFormat::kCsv,
              {"name", "label", "layer", "share", "parent", "dead", "top_features"});
  std::vector<std::string> path = {""};
  for (const auto& [cause, depth] : outline) {
    path.resize(depth + 1);
    table.Add({cause->name(), cause->label(), Cell::Count(cause->layer()),
               Cell::Probability(cause->prior()), path.back(), Json(cause->dead()),
               NameList(cause->top_features())});
    path.push_back(cause->name());
  }
  return table.Print();
}

absl::Status PrintHierarchy(const std::vector<OutlineEntry>& outline) {
  // A hand-made graph may be a long chain, and must not indent without bound.
  constexpr int kDeepestIndent = 16;
  Table table(OutputFormat::kTable, {"cause", "share", "top features"});
  for (const auto& [cause, depth] : outline) {
    const std::string indent(2 * std::min(depth, kDeepestIndent), ' ');
    table.Add({absl::StrCat(indent, Title(*cause), cause->dead() ? " [dead]" : ""),
               Cell::Share(cause->prior()), NameList(cause->top_features())});
  }
  return table.Print();
}

}  // namespace

absl::Status Topics(CommandLine& line) {
  SessionFlags where(line);
  uint32_t top = 10;
  uint32_t layer = 0;
  bool all = false;
  OutputFormat format = OutputFormat::kTable;
  line.Option("--top N", top, "Features to list for each cause; 10 by default");
  line.Option("--layer N", layer, "Only this layer, 1 being nearest the data");
  line.Flag("--all", all, "List dead causes too, as JSON and CSV always do");
  DeclareJsonAndCsv(line, format);
  RETURN_IF_ERROR(line.Parse({"topics.bnet", "topics.bnet --layer 1 --top 20 --csv"}));
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  // `top` limits the children too, and the hierarchy wants more of those.
  constexpr uint32_t kChildren = 30;
  ASSIGN_OR_RETURN(auto described,
                   session.client().DescribeCauses(session.id(), std::max(top, kChildren)));
  Causes& causes = *described.mutable_causes();
  RETURN_IF_ERROR(CheckLayer(causes, layer));
  if (causes.empty()) Say("The model has no causes: it has seen too little to find any.");
  const auto other_layer = [&](const v1::Cause& cause) {
    return layer != 0 && cause.layer() != layer;
  };
  causes.erase(std::remove_if(causes.begin(), causes.end(), other_layer), causes.end());
  for (v1::Cause& cause : causes) {
    WeightedFeatures& features = *cause.mutable_top_features();
    features.erase(features.begin() + std::min<int64_t>(top, features.size()), features.end());
  }

  if (format == OutputFormat::kJson) return Print(Json(described) + "\n");
  if (format == OutputFormat::kCsv) return PrintCsv(Outline(causes, /*with_dead=*/true));
  const std::vector<OutlineEntry> outline = Outline(causes, all);
  RETURN_IF_ERROR(PrintHierarchy(outline));
  if (const size_t dead = causes.size() - outline.size(); dead > 0) {
    Say(absl::StrCat("--all also lists ", Counted(dead, "dead cause"), "."));
  }
  return absl::OkStatus();
}

}  // namespace beliefnet::cli
