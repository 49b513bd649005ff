#include "client/cli/model_summary.h"

#include <algorithm>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "client/cli/json.h"
#include "client/cli/proto_fields.h"
#include "client/cli/table.h"

namespace beliefnet::cli {
namespace {

using CauseList = std::vector<const v1::Cause*>;

// The causes under each cause, and under null the roots.
std::unordered_map<const v1::Cause*, CauseList> Branches(CauseList causes) {
  struct Parent {
    const v1::Cause* cause = nullptr;
    float value = 0;
  };
  std::unordered_map<uint32_t, Parent> strongest;
  for (const v1::Cause* cause : causes) {
    for (const v1::Cause::Child& child : cause->children()) {
      Parent& parent = strongest[child.id()];
      if (child.value() > parent.value) parent = {cause, child.value()};
    }
  }
  std::stable_sort(causes.begin(), causes.end(), [](const v1::Cause* a, const v1::Cause* b) {
    return std::pair(a->layer(), a->prior()) > std::pair(b->layer(), b->prior());
  });
  std::unordered_map<const v1::Cause*, CauseList> branches;
  for (const v1::Cause* cause : causes) branches[strongest[cause->id()].cause].push_back(cause);
  return branches;
}

}  // namespace

std::string KindName(const v1::ModelSpec& spec) {
  if (!spec.has_sbn()) return "noisy-or";
  return "sbn " + EnumWord(std::max(spec.sbn().likelihood(), v1::SbnOptions::LIKELIHOOD_BERNOULLI));
}

std::string OneLineSummary(const v1::Model& model) {
  if (model.state() == v1::Model::STATE_WARMING_UP) {
    return absl::StrCat(KindName(model.spec()), ", warming up: it builds itself after ",
                        Counted(model.warm_up_rows_left(), "more row"), " or when an input ends");
  }
  return absl::StrCat(KindName(model.spec()), ", ", Counted(model.feature_count(), "feature"), ", ",
                      Counted(model.cause_count(), "cause"), ", ",
                      Counted(model.edge_count(), "edge"));
}

absl::Status PrintModel(const v1::Model& model, OutputFormat format) {
  if (format == OutputFormat::kJson) return Print(Json(model) + "\n");
  Table table(format, {});
  table.Add({"model", OneLineSummary(model)});
  table.Add({"state", EnumWord(model.state())});
  if (!model.error().empty()) table.Add({"error", model.error()});
  if (model.spec().sbn().has_dispersion()) {
    table.Add({"dispersion", Json(model.spec().sbn().dispersion())});
  }
  table.Add({"version", std::to_string(model.version())});
  if (model.has_pinned_version()) {
    table.Add({"pinned version", std::to_string(model.pinned_version())});
  }
  table.Add({"vocabulary", model.open_vocabulary() ? "open" : "fixed"});
  table.Add({"rows seen", WithCommas(model.rows_seen())});
  table.Add({"rows pending", WithCommas(model.pending_rows())});
  table.Add({"updates", absl::StrCat(WithCommas(model.updates()), " taken, ",
                                     WithCommas(model.discarded_updates()), " discarded")});
  table.Add({"memory", Counted(model.size_bytes(), "byte")});
  table.Add({"settings", Json(model.settings())});
  return table.Print();
}

absl::Status PrintCheckpoints(const std::vector<v1::Checkpoint>& checkpoints, OutputFormat format) {
  using Cell = Table::Cell;
  Table table(format, {"version", "rows_seen", "bytes", "time"});
  std::string lines;
  for (const v1::Checkpoint& checkpoint : checkpoints) {
    const absl::Time time = absl::FromUnixSeconds(checkpoint.create_time_seconds());
    table.Add({std::to_string(checkpoint.version()), Cell::Count(checkpoint.rows_seen()),
               Cell::Count(checkpoint.size_bytes()), absl::FormatTime(time, absl::UTCTimeZone())});
    absl::StrAppend(&lines, Json(checkpoint), "\n");
  }
  return format == OutputFormat::kJson ? Print(lines) : table.Print();
}

std::string Title(const v1::Cause& cause) {
  return cause.label().empty() ? cause.name()
                               : absl::StrCat(cause.name(), " (", cause.label(), ")");
}

std::string NameList(const WeightedFeatures& features) {
  return absl::StrJoin(features, ", ", [](std::string* out, const v1::WeightedFeature& feature) {
    out->append(feature.name());
  });
}

std::string WeightsJson(const WeightedFeatures& features) {
  JsonObject json;
  for (const v1::WeightedFeature& feature : features) json.Add(feature.name(), feature.weight());
  return json.Text();
}

absl::Status CheckLayer(const Causes& causes, uint32_t layer) {
  uint32_t layers = 0;
  for (const v1::Cause& cause : causes) layers = std::max(layers, cause.layer());
  if (layer <= layers) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("--layer ", layer, ": the model has ", Counted(layers, "layer")));
}

std::vector<OutlineEntry> Outline(const Causes& causes, bool with_dead) {
  CauseList shown;
  for (const v1::Cause& cause : causes) {
    if (with_dead || !cause.dead()) shown.push_back(&cause);
  }
  auto branches = Branches(std::move(shown));
  std::vector<OutlineEntry> outline;
  std::vector<OutlineEntry> stack = {{nullptr, -1}};
  while (!stack.empty()) {
    const OutlineEntry entry = stack.back();
    stack.pop_back();
    if (entry.cause != nullptr) outline.push_back(entry);
    const CauseList& below = branches[entry.cause];
    for (auto it = below.rbegin(); it != below.rend(); ++it)
      stack.push_back({*it, entry.depth + 1});
  }
  return outline;
}

}  // namespace beliefnet::cli
