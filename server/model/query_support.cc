#include "server/model/query_support.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "core/data/cause_names.h"
#include "server/model/errors.h"

namespace beliefnet::server {

absl::Status RequireModel(const Snapshot& snapshot) {
  return snapshot.model == nullptr ? StillWarmingUp(snapshot.warm_up_rows_left) : absl::OkStatus();
}

absl::StatusOr<int> CheckEffort(uint32_t effort, const ModelLimits& limits) {
  RETURN_IF_ERROR(CheckLimit(effort, std::min<uint64_t>(limits.effort, INT32_MAX), "for effort"));
  return static_cast<int>(effort);
}

ParsedRows ParseRows(const Snapshot& snapshot, const v1::Rows& rows, size_t first, size_t last,
                     const ModelLimits& limits, const WorkContext& work) {
  const RowParser parser(rows, first, last, *snapshot.tokenizer, limits, work);
  ParsedRows parsed = parser.Resolve({*snapshot.vocabulary, snapshot.causes->names()});
  parsed.unknown.clear();  // They view the parser.
  return parsed;
}

absl::Status NameNode(const Snapshot& snapshot, const absl::Status& status) {
  return NameNodes(status, *snapshot.vocabulary, snapshot.causes->names());
}

void AddFeatures(const Snapshot& snapshot, std::span<const WeightedFeature> features,
                 google::protobuf::RepeatedPtrField<v1::WeightedFeature>& out) {
  for (const auto& [feature, weight] : features) {
    v1::WeightedFeature& named = *out.Add();
    named.set_id(feature);
    named.set_name(snapshot.vocabulary->Name(feature));
    named.set_weight(weight);
  }
}

}  // namespace beliefnet::server
