// Client's calls to ModelService.

#include <istream>
#include <ostream>
#include <utility>

#include "beliefnet/client.h"
#include "client/connection.h"

namespace beliefnet::client {
namespace {

using Stub = v1::ModelService::Stub;

template <typename Response>
absl::StatusOr<v1::Model> ModelOf(absl::StatusOr<Response> response) {
  if (!response.ok()) return response.status();
  return std::move(*response->mutable_model());
}

size_t WireBytes(const std::string& text) { return text.size() + 8; }
size_t WireBytes(const google::protobuf::Message& message) { return message.ByteSizeLong() + 8; }

// Moves the list that `list_of` finds in `spec` into further parts of a creation.
template <typename ListOf>
void MoveToParts(v1::ModelSpec& spec, const ListOf& list_of,
                 std::vector<v1::CreateModelInPartsRequest>& parts) {
  size_t bytes = kPartBytes;
  for (auto& item : *list_of(spec)) {
    if (bytes >= kPartBytes) {
      parts.emplace_back();
      bytes = 0;
    }
    bytes += WireBytes(item);
    *list_of(*parts.back().mutable_part()->mutable_spec())->Add() = std::move(item);
  }
  list_of(spec)->Clear();
}

std::vector<v1::CreateModelInPartsRequest> CutIntoParts(v1::CreateModelRequest request) {
  std::vector<v1::CreateModelInPartsRequest> parts(1);
  v1::ModelSpec& spec = *request.mutable_spec();
  if (spec.has_features()) {
    MoveToParts(
        spec, [](v1::ModelSpec& s) { return s.mutable_features()->mutable_names(); }, parts);
  }
  if (spec.has_graph()) {
    MoveToParts(
        spec, [](v1::ModelSpec& s) { return s.mutable_graph()->mutable_nodes(); }, parts);
    MoveToParts(
        spec, [](v1::ModelSpec& s) { return s.mutable_graph()->mutable_edges(); }, parts);
  }
  *parts.front().mutable_part() = std::move(request);
  return parts;
}

v1::ExportGraphRequest GraphRequest(const std::string& model, uint64_t min_version,
                                    bool nodes_only) {
  v1::ExportGraphRequest request;
  request.set_name(ModelName(model));
  request.set_min_version(min_version);
  request.set_nodes_only(nodes_only);
  return request;
}

absl::Status DownloadParts(const Connection& connection, const v1::ExportGraphRequest& request,
                           const Sink<v1::Graph>& sink) {
  const auto context = connection.CallContext();
  return Download<v1::ExportGraphResponse>(
      *context, *connection.models().ExportGraph(context.get(), request),
      [&](v1::ExportGraphResponse& response) { return sink(*response.mutable_part()); });
}

absl::StatusOr<v1::Graph> DownloadGraph(const Connection& connection,
                                        const v1::ExportGraphRequest& request) {
  v1::Graph graph;
  const absl::Status status = DownloadParts(connection, request, [&](v1::Graph& part) {
    MoveToEnd(*part.mutable_nodes(), *graph.mutable_nodes());
    MoveToEnd(*part.mutable_edges(), *graph.mutable_edges());
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  return graph;
}

}  // namespace

absl::StatusOr<v1::Model> Client::CreateModel(const std::string& model, v1::ModelSpec spec,
                                              const v1::Settings& settings) const {
  v1::CreateModelRequest request;
  request.set_model_id(ModelId(model));
  *request.mutable_spec() = std::move(spec);
  *request.mutable_settings() = settings;
  if (request.ByteSizeLong() <= kPartBytes) {
    return ModelOf(connection_->Call(connection_->models(), &Stub::CreateModel, request));
  }
  const auto context = connection_->CallContext();
  v1::CreateModelInPartsResponse response;
  const auto stream = connection_->models().CreateModelInParts(context.get(), &response);
  const absl::Status status = Upload(*context, *stream, [&] {
    for (auto& part : CutIntoParts(std::move(request))) {
      if (!stream->Write(std::exchange(part, {}))) break;  // Each is freed once it is sent.
    }
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  return response.model();
}

absl::StatusOr<v1::Model> Client::GetModel(const std::string& model) const {
  v1::GetModelRequest request;
  request.set_name(ModelName(model));
  return ModelOf(connection_->Call(connection_->models(), &Stub::GetModel, request));
}

absl::StatusOr<std::vector<v1::Model>> Client::ListModels() const {
  std::vector<v1::Model> models;
  v1::ListModelsRequest request;
  do {
    const auto page = connection_->Call(connection_->models(), &Stub::ListModels, request);
    if (!page.ok()) return page.status();
    models.insert(models.end(), page->models().begin(), page->models().end());
    request.set_page_token(page->next_page_token());
  } while (!request.page_token().empty());
  return models;
}

absl::StatusOr<v1::Model> Client::UpdateModel(
    const std::string& model, const v1::Settings& settings,
    const std::map<std::string, std::string>& labels) const {
  v1::UpdateModelRequest request;
  request.set_name(ModelName(model));
  *request.mutable_settings() = settings;
  for (const auto& [cause, label] : labels) (*request.mutable_labels())[cause] = label;
  return ModelOf(connection_->Call(connection_->models(), &Stub::UpdateModel, request));
}

absl::Status Client::DeleteModel(const std::string& model) const {
  v1::DeleteModelRequest request;
  request.set_name(ModelName(model));
  return connection_->Call(connection_->models(), &Stub::DeleteModel, request).status();
}

absl::StatusOr<v1::Model> Client::EditGraph(const std::string& model, const v1::Graph& set,
                                            const std::vector<v1::Edge>& remove_edges) const {
  v1::EditGraphRequest request;
  request.set_name(ModelName(model));
  *request.mutable_set() = set;
  request.mutable_remove_edges()->Add(remove_edges.begin(), remove_edges.end());
  return ModelOf(connection_->Call(connection_->models(), &Stub::EditGraph, request));
}

absl::StatusOr<v1::Graph> Client::ExportGraph(const std::string& model, uint64_t min_version,
                                              bool nodes_only) const {
  return DownloadGraph(*connection_, GraphRequest(model, min_version, nodes_only));
}

absl::Status Client::ExportGraphStream(const std::string& model, const Sink<v1::Graph>& sink,
                                       uint64_t min_version, bool nodes_only) const {
  return DownloadParts(*connection_, GraphRequest(model, min_version, nodes_only), sink);
}

absl::StatusOr<v1::Graph> Client::ExportTrainingNodes(const std::string& model) const {
  v1::ExportGraphRequest request = GraphRequest(model, 0, /*nodes_only=*/true);
  request.set_ignore_pin(true);
  return DownloadGraph(*connection_, request);
}

absl::StatusOr<uint64_t> Client::ExportModel(const std::string& model, std::ostream& out,
                                             std::optional<uint64_t> version) const {
  v1::ExportModelRequest request;
  request.set_name(ModelName(model));
  if (version.has_value()) request.set_version(*version);
  const auto context = connection_->CallContext();
  uint64_t exported = 0;
  const absl::Status status = Download<v1::ExportModelResponse>(
      *context, *connection_->models().ExportModel(context.get(), request),
      [&](const v1::ExportModelResponse& response) {
        exported = response.version();
        return (out << response.chunk()).flush()
                   ? absl::OkStatus()
                   : absl::DataLossError("cannot write the model file");
      });
  if (!status.ok()) return status;
  return exported;
}

absl::StatusOr<v1::Model> Client::ImportModel(const std::string& model, std::istream& in,
                                              bool replace) const {
  const auto context = connection_->CallContext();
  v1::ImportModelResponse response;
  const auto stream = connection_->models().ImportModel(context.get(), &response);
  const absl::Status status = Upload(*context, *stream, [&] {
    v1::ImportModelRequest request;
    request.set_model_id(ModelId(model));
    request.set_replace(replace);
    std::string& chunk = *request.mutable_chunk();
    do {
      chunk.resize(kPartBytes);
      in.read(chunk.data(), kPartBytes);
      if (!in && !in.eof()) return absl::InvalidArgumentError("cannot read the model file");
      chunk.resize(in.gcount());
    } while (stream->Write(request) && in);
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  return response.model();
}

absl::StatusOr<v1::Checkpoint> Client::CreateCheckpoint(const std::string& model) const {
  v1::CreateCheckpointRequest request;
  request.set_model(ModelName(model));
  const auto response = connection_->Call(connection_->models(), &Stub::CreateCheckpoint, request);
  if (!response.ok()) return response.status();
  return response->checkpoint();
}

absl::StatusOr<std::vector<v1::Checkpoint>> Client::ListCheckpoints(
    const std::string& model) const {
  v1::ListCheckpointsRequest request;
  request.set_model(ModelName(model));
  const auto response = connection_->Call(connection_->models(), &Stub::ListCheckpoints, request);
  if (!response.ok()) return response.status();
  return std::vector(response->checkpoints().begin(), response->checkpoints().end());
}

absl::StatusOr<v1::Model> Client::RollBackModel(const std::string& model, uint64_t version) const {
  v1::RollBackModelRequest request;
  request.set_name(ModelName(model));
  request.set_version(version);
  return ModelOf(connection_->Call(connection_->models(), &Stub::RollBackModel, request));
}

absl::StatusOr<v1::Model> Client::PinModel(const std::string& model,
                                           std::optional<uint64_t> version) const {
  v1::PinModelRequest request;
  request.set_name(ModelName(model));
  if (version.has_value()) request.set_version(*version);
  return ModelOf(connection_->Call(connection_->models(), &Stub::PinModel, request));
}

}  // namespace beliefnet::client
