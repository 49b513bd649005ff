// Client's calls to QueryService.

#include "absl/strings/str_cat.h"
#include "beliefnet/client.h"
#include "client/connection.h"

namespace beliefnet::client {
namespace {

using Stub = v1::QueryService::Stub;

// A reply may list every cause for every row, so it is the reply that limits the rows of a query.
constexpr ChunkLimits kQueryChunk = {.rows = 256};

v1::InferRequest InferRequestFor(const std::string& model, const v1::InferOptions& options,
                                 uint64_t min_version) {
  v1::InferRequest request;
  request.set_model(ModelName(model));
  *request.mutable_options() = options;
  request.set_min_version(min_version);
  return request;
}

template <typename List>
void MoveToEnd(List& from, List& to) {
  for (auto& item : from) *to.Add() = std::move(item);
}

// Sends `rows` in unary calls, one for each piece, and joins the lists of the replies.
template <typename Response, typename Call, typename ListOf>
absl::StatusOr<Response> CallInPieces(const v1::Rows& rows, const ChunkLimits& limits,
                                      const Call& call, const ListOf& list_of) {
  absl::StatusOr<Response> joined;
  const auto written = WritePieces(rows, limits, [&](size_t begin, size_t end) {
    absl::StatusOr<Response> response = call(SliceRows(rows, begin, end));
    if (begin == 0 || !response.ok()) {
      joined = std::move(response);
    } else {
      MoveToEnd(*list_of(*response), *list_of(*joined));
    }
    return joined.ok();
  });
  if (!written.ok()) return written.status();
  return joined;
}

absl::Status CheckHeldOut(const EvaluationBatch& batch) {
  if (!batch.held_out.has_value()) return absl::OkStatus();
  if (RowCount(*batch.held_out) != RowCount(batch.rows)) {
    return absl::InvalidArgumentError(absl::StrCat("there are ", RowCount(*batch.held_out),
                                                   " held-out rows for ", RowCount(batch.rows),
                                                   " rows"));
  }
  return ChunkEnds(*batch.held_out, {}).status();
}

absl::Status EvaluateCall(const Connection& connection, grpc::ClientContext& context,
                          const std::string& model, const Source<EvaluationBatch>& source,
                          const Sink<v1::EvaluateResponse>& sink,
                          const v1::EvaluateOptions& options, uint64_t min_version) {
  v1::EvaluateRequest request;
  request.set_model(ModelName(model));
  request.set_min_version(min_version);
  *request.mutable_options() = options;
  const auto stream = connection.queries().Evaluate(&context);
  const auto write_batch = [&](const EvaluationBatch& batch) -> absl::StatusOr<bool> {
    if (absl::Status status = CheckHeldOut(batch); !status.ok()) return status;
    return WritePieces(batch.rows, {}, [&](size_t begin, size_t end) {
      *request.mutable_rows() = SliceRows(batch.rows, begin, end);
      request.clear_held_out();
      if (batch.held_out.has_value()) {
        *request.mutable_held_out() = SliceRows(*batch.held_out, begin, end);
      }
      return stream->Write(request);
    });
  };
  return Exchange(
      context, *stream, [&] { return WriteEach(source, write_batch); }, sink);
}

}  // namespace

absl::StatusOr<v1::InferResponse> Client::Infer(const std::string& model, const v1::Rows& rows,
                                                const v1::InferOptions& options,
                                                uint64_t min_version) const {
  v1::InferRequest request = InferRequestFor(model, options, min_version);
  return CallInPieces<v1::InferResponse>(
      rows, kQueryChunk,
      [&](v1::Rows piece) {
        *request.mutable_rows() = std::move(piece);
        return connection_->Call(connection_->queries(), &Stub::Infer, request);
      },
      [](v1::InferResponse& response) { return response.mutable_results(); });
}

absl::Status Client::InferStream(const std::string& model, const Source<v1::Rows>& source,
                                 const Sink<v1::InferResponse>& sink,
                                 const v1::InferOptions& options, uint64_t min_version) const {
  v1::InferStreamRequest request;
  *request.mutable_request() = InferRequestFor(model, options, min_version);
  const auto context = connection_->StreamContext();
  const auto stream = connection_->queries().InferStream(context.get());
  const auto write_batch = [&](const v1::Rows& rows) {
    return WritePieces(rows, kQueryChunk, [&](size_t begin, size_t end) {
      *request.mutable_request()->mutable_rows() = SliceRows(rows, begin, end);
      return stream->Write(request);
    });
  };
  return Exchange<v1::InferStreamResponse>(
      *context, *stream, [&] { return WriteEach(source, write_batch); },
      [&](v1::InferStreamResponse& reply) { return sink(*reply.mutable_response()); });
}

absl::StatusOr<v1::EvaluateResponse> Client::Evaluate(const std::string& model,
                                                      EvaluationBatch batch,
                                                      const v1::EvaluateOptions& options,
                                                      uint64_t min_version) const {
  std::optional<EvaluationBatch> unsent = std::move(batch);
  v1::EvaluateResponse last;
  google::protobuf::RepeatedPtrField<v1::EvaluateResponse::Result> results;
  const absl::Status status = EvaluateCall(
      *connection_, *connection_->CallContext(), model,
      [&] { return std::exchange(unsent, std::nullopt); },
      [&](v1::EvaluateResponse& response) {
        MoveToEnd(*response.mutable_results(), results);
        last = std::move(response);
        return absl::OkStatus();
      },
      options, min_version);
  if (!status.ok()) return status;
  *last.mutable_results() = std::move(results);
  return last;
}

absl::Status Client::EvaluateStream(const std::string& model, const Source<EvaluationBatch>& source,
                                    const Sink<v1::EvaluateResponse>& sink,
                                    const v1::EvaluateOptions& options,
                                    uint64_t min_version) const {
  return EvaluateCall(*connection_, *connection_->StreamContext(), model, source, sink, options,
                      min_version);
}

absl::Status Client::Sample(v1::SampleRequest request, const Sink<v1::SampleResponse>& sink) const {
  request.set_model(ModelName(request.model()));
  const auto context = connection_->CallContext();
  return Download(*context, *connection_->queries().Sample(context.get(), request), sink);
}

absl::StatusOr<v1::DescribeCausesResponse> Client::DescribeCauses(const std::string& model,
                                                                  uint32_t top,
                                                                  uint64_t min_version) const {
  v1::DescribeCausesRequest request;
  request.set_model(ModelName(model));
  request.set_top(top);
  request.set_min_version(min_version);
  const auto context = connection_->CallContext();
  v1::DescribeCausesResponse joined;
  const absl::Status status = Download<v1::DescribeCausesResponse>(
      *context, *connection_->queries().DescribeCauses(context.get(), request),
      [&](const v1::DescribeCausesResponse& response) {
        joined.MergeFrom(response);
        return absl::OkStatus();
      });
  if (!status.ok()) return status;
  return joined;
}

absl::StatusOr<v1::FindNeighboursResponse> Client::FindNeighbours(const std::string& model,
                                                                  const std::string& feature,
                                                                  uint32_t top,
                                                                  uint64_t min_version) const {
  v1::FindNeighboursRequest request;
  request.set_model(ModelName(model));
  request.set_feature(feature);
  request.set_top(top);
  request.set_min_version(min_version);
  return connection_->Call(connection_->queries(), &Stub::FindNeighbours, request);
}

absl::StatusOr<v1::TokenizeResponse> Client::Tokenize(v1::TokenizeRequest request) const {
  if (request.has_model()) request.set_model(ModelName(request.model()));
  v1::Rows texts;
  texts.mutable_text()->mutable_rows()->Swap(request.mutable_texts());
  return CallInPieces<v1::TokenizeResponse>(
      texts, {},
      [&](v1::Rows piece) {
        request.mutable_texts()->Swap(piece.mutable_text()->mutable_rows());
        return connection_->Call(connection_->queries(), &Stub::Tokenize, request);
      },
      [](v1::TokenizeResponse& response) { return response.mutable_rows(); });
}

}  // namespace beliefnet::client
