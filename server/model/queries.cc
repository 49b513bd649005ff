// The queries that take no rows, and the tokeniser's preview. Infer is in infer.cc.

#include "server/model/queries.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/status_macros.h"
#include "core/data/cause_names.h"
#include "core/model.h"
#include "server/model/errors.h"
#include "server/model/graph_names.h"
#include "server/model/query_support.h"
#include "server/model/spec.h"

namespace beliefnet::server {
namespace {

constexpr uint32_t kDefaultTop = 10;
constexpr uint32_t kMaxTop = 10'000;
constexpr uint32_t kMaxTokensPerSample = 1'000'000;

absl::StatusOr<int> ReadTop(uint32_t top) {
  RETURN_IF_ERROR(CheckLimit(top, kMaxTop, "for top"));
  return static_cast<int>(top == 0 ? kDefaultTop : top);
}

// Cuts a stream of items into responses of about a megabyte.
template <typename Response>
class PartWriter {
 public:
  PartWriter(uint64_t version, Emit<Response> emit) : version_(version), emit_(emit) {}

  Response& part() { return part_; }

  // Call after adding `item` to part().
  absl::Status Added(const google::protobuf::MessageLite& item) {
    bytes_ += item.ByteSizeLong() + 4;
    return bytes_ < (1 << 20) ? absl::OkStatus() : Send();
  }

  // Even a stream with no items has one response, which names the version.
  absl::Status Finish() { return bytes_ > 0 || !sent_ ? Send() : absl::OkStatus(); }

 private:
  absl::Status Send() {
    part_.set_version(version_);
    RETURN_IF_ERROR(emit_(part_));
    part_.Clear();
    bytes_ = 0;
    sent_ = true;
    return absl::OkStatus();
  }

  uint64_t version_;
  Emit<Response> emit_;
  Response part_;
  size_t bytes_ = 0;
  bool sent_ = false;
};

void WriteSample(const Snapshot& snapshot, const Row& row, v1::SampleResponse::Row& out) {
  for (size_t k = 0; k < row.features.size(); ++k) {
    const WeightedFeature feature{row.features[k], row.counts[k]};
    AddFeatures(snapshot, {&feature, 1}, *out.mutable_features());
  }
  for (const auto& [node, state] : row.evidence) {
    if (node.hidden() && state == State::kPresent) {
      out.add_causes(snapshot.causes->names().Name(node.index));
    }
  }
}

void WriteCause(const Snapshot& snapshot, CauseId id, const CauseSummary& summary, v1::Cause& out) {
  out.set_id(id);
  out.set_name(snapshot.causes->names().Name(id));
  out.set_label(snapshot.causes->Label(id));
  out.set_layer(summary.layer);
  out.set_prior(summary.prior);
  AddFeatures(snapshot, summary.top_features, *out.mutable_top_features());
  for (const CauseSummary::Link& link : summary.children) {
    v1::Cause::Child& child = *out.add_children();
    child.set_id(link.cause);
    child.set_value(link.value);
  }
  out.set_dead(summary.dead);
  if (summary.duplicate_of) out.set_duplicate_of(*summary.duplicate_of);
}

}  // namespace

absl::Status Sample(const Snapshot& snapshot, const v1::SampleRequest& request,
                    const ModelLimits& limits, const WorkContext& work,
                    Emit<v1::SampleResponse> emit) {
  RETURN_IF_ERROR(RequireModel(snapshot));
  RETURN_IF_ERROR(CheckLimit(request.rows(), limits.sample_rows, "rows to sample"));
  RETURN_IF_ERROR(CheckLimit(request.tokens_per_row(), kMaxTokensPerSample, "tokens for a row"));
  const uint64_t rows = std::max<uint64_t>(request.rows(), 1);
  SampleOptions options{.seed = request.seed(),
                        .tokens_per_row = static_cast<int>(request.tokens_per_row())};
  PartWriter writer(snapshot.version, emit);
  for (; options.first_row < rows; options.first_row += options.rows) {
    options.rows = std::min<uint64_t>(rows - options.first_row, 256);
    ASSIGN_OR_RETURN(const RowBatch batch, snapshot.model->Sample(options, work));
    for (size_t i = 0; i < batch.size(); ++i) {
      v1::SampleResponse::Row& row = *writer.part().add_rows();
      WriteSample(snapshot, batch[i], row);
      RETURN_IF_ERROR(writer.Added(row));
    }
  }
  return writer.Finish();
}

absl::Status DescribeCauses(const Snapshot& snapshot, const v1::DescribeCausesRequest& request,
                            const WorkContext& work, Emit<v1::DescribeCausesResponse> emit) {
  RETURN_IF_ERROR(RequireModel(snapshot));
  ASSIGN_OR_RETURN(const int top, ReadTop(request.top()));
  const size_t causes = snapshot.model->num_causes();
  const size_t run = (size_t{1} << 21) / top;
  PartWriter writer(snapshot.version, emit);
  for (CauseId id = 0; id < causes;) {
    ASSIGN_OR_RETURN(const std::vector<CauseSummary> summaries,
                     snapshot.model->Describe(id, std::min(run, causes - id), top, work));
    for (const CauseSummary& summary : summaries) {
      v1::Cause& cause = *writer.part().add_causes();
      WriteCause(snapshot, id++, summary, cause);
      RETURN_IF_ERROR(writer.Added(cause));
    }
  }
  return writer.Finish();
}

absl::StatusOr<v1::FindNeighboursResponse> FindNeighbours(
    const Snapshot& snapshot, const v1::FindNeighboursRequest& request) {
  RETURN_IF_ERROR(RequireModel(snapshot));
  ASSIGN_OR_RETURN(const int top, ReadTop(request.top()));
  const std::optional<FeatureId> feature = snapshot.vocabulary->Find(request.feature());
  if (!feature) {
    return absl::NotFoundError(
        absl::StrCat("the model has no feature ", Quote(request.feature()),
                     DidYouMean(request.feature(), {snapshot.vocabulary.get()})));
  }
  v1::FindNeighboursResponse response;
  response.set_version(snapshot.version);
  AddFeatures(snapshot, snapshot.model->Neighbours(*feature, top), *response.mutable_neighbours());
  return response;
}

absl::Status ExportGraph(const Snapshot& snapshot, const v1::ExportGraphRequest& request,
                         Emit<v1::ExportGraphResponse> emit) {
  // Fixed features have their names, though no values, before the model is built.
  if (!request.nodes_only() || snapshot.open_vocabulary) RETURN_IF_ERROR(RequireModel(snapshot));
  const Network network =
      snapshot.model != nullptr
          ? snapshot.model->Nodes()
          : Network{.features = std::vector<Network::Node>(snapshot.vocabulary->size())};
  std::vector<std::string> cause_names(network.causes.size());
  for (CauseId cause = 0; cause < cause_names.size(); ++cause) {
    cause_names[cause] = GraphName(cause, *snapshot.vocabulary, snapshot.causes->names());
  }
  const auto name = [&](NodeId node) {
    return node.hidden() ? cause_names[node.index] : snapshot.vocabulary->Name(node.index);
  };
  PartWriter writer(snapshot.version, emit);
  for (const Role role : {Role::kObserved, Role::kHidden}) {
    const auto& nodes = role == Role::kHidden ? network.causes : network.features;
    for (uint32_t index = 0; index < nodes.size(); ++index) {
      v1::Node& out = *writer.part().mutable_part()->add_nodes();
      out.set_name(name({role, index}));
      out.set_role(role == Role::kHidden ? v1::ROLE_HIDDEN : v1::ROLE_OBSERVED);
      if (nodes[index].value) out.set_value(*nodes[index].value);
      if (nodes[index].locked) out.set_locked(true);
      RETURN_IF_ERROR(writer.Added(out));
    }
  }
  if (request.nodes_only()) return writer.Finish();
  for (const Network::Edge& edge : snapshot.model->Edges()) {
    v1::Edge& out = *writer.part().mutable_part()->add_edges();
    out.set_parent(cause_names[edge.parent]);
    out.set_child(name(edge.child));
    out.set_value(*edge.value);
    if (edge.locked) out.set_locked(true);
    RETURN_IF_ERROR(writer.Added(out));
  }
  return writer.Finish();
}

absl::StatusOr<v1::TokenizeResponse> Tokenize(const Snapshot* snapshot,
                                              const v1::TokenizeRequest& request,
                                              const ModelLimits& limits) {
  RETURN_IF_ERROR(CheckLimit(request.texts_size(), limits.batch_rows, "texts in the request"));
  v1::TokenizeResponse response;
  std::shared_ptr<const Tokenizer> tokenizer;
  if (snapshot != nullptr) {
    tokenizer = snapshot->tokenizer;
    response.set_version(snapshot->version);
  } else {
    ASSIGN_OR_RETURN(tokenizer, MakeTokenizer(request.tokenizer()));
  }
  for (const std::string& text : request.texts()) {
    RETURN_IF_ERROR(CheckLimit(text.size(), limits.row_text_bytes, "bytes in a text"));
    v1::TokenRow& row = *response.add_rows();
    tokenizer->Split(text, [&](absl::string_view token) { row.add_tokens(std::string(token)); });
  }
  return response;
}

}  // namespace beliefnet::server
