// Client's calls to QueryService.

#include <deque>
#include <future>

#include "absl/strings/str_cat.h"
#include "beliefnet/client.h"
#include "client/connection.h"

namespace beliefnet::client {
namespace {

using Stub = v1::QueryService::Stub;

// A reply may list every cause for every row, so it is the reply that limits the rows of a query.
constexpr ChunkLimits kQueryChunk = {.rows = 256};
// Small enough that the tokens of a piece stay in the cache.
constexpr ChunkLimits kTokenizeChunk = {.rows = 1024};

v1::InferRequest InferRequestFor(const std::string& model, const v1::InferOptions& options,
                                 uint64_t min_version) {
  v1::InferRequest request;
  request.set_model(ModelName(model));
  *request.mutable_options() = options;
  request.set_min_version(min_version);
  return request;
}

// Numbers the statuses of results that follow `first_row` others, and returns the new count.
template <typename Results>
uint64_t RenumberFrom(uint64_t first_row, Results& results) {
  for (auto& result : results) {
    if (result.has_status()) Renumber(first_row, *result.mutable_status());
    ++first_row;
  }
  return first_row;
}

// Sends `rows` in unary calls, one for each piece, and joins the lists of the replies. Two calls
// are under way at once, so that the server does not wait while this side encodes and decodes.
template <typename Response, typename Call, typename ListOf>
absl::StatusOr<Response> CallInPieces(const v1::Rows& rows, const ChunkLimits& limits,
                                      const Call& call, const ListOf& list_of) {
  const absl::StatusOr<std::vector<size_t>> ends = ChunkEnds(rows, limits);
  if (!ends.ok()) return ends.status();
  const auto call_piece = [&](size_t piece) -> absl::StatusOr<Response> {
    return call(SliceRows(rows, piece == 0 ? 0 : (*ends)[piece - 1], (*ends)[piece]));
  };
  // The first goes alone: no later piece then has an earlier version, and one piece needs no
  // thread.
  absl::StatusOr<Response> joined = call_piece(0);
  std::deque<std::future<absl::StatusOr<Response>>> calls;
  for (size_t next = 1; joined.ok() && (next < ends->size() || !calls.empty());) {
    while (next < ends->size() && calls.size() < 2) {
      calls.push_back(std::async(std::launch::async, call_piece, next++));
    }
    absl::StatusOr<Response> response = calls.front().get();
    calls.pop_front();
    if (!response.ok()) return response.status();
    MoveToEnd(*list_of(*response), *list_of(*joined));
  }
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
  uint64_t answered = 0;
  return Exchange<v1::EvaluateResponse>(
      context, *stream, [&] { return WriteEach(source, write_batch); },
      [&](v1::EvaluateResponse& reply) {
        answered = RenumberFrom(answered, *reply.mutable_results());
        return sink(reply);
      });
}

}  // namespace

absl::StatusOr<v1::InferResponse> Client::Infer(const std::string& model, const v1::Rows& rows,
                                                const v1::InferOptions& options,
                                                uint64_t min_version) const {
  absl::StatusOr<v1::InferResponse> joined = CallInPieces<v1::InferResponse>(
      rows, kQueryChunk,
      [&](v1::Rows piece) {
        v1::InferRequest request = InferRequestFor(model, options, min_version);
        *request.mutable_rows() = std::move(piece);
        return connection_->Call(connection_->queries(), &Stub::Infer, request);
      },
      [](v1::InferResponse& response) { return response.mutable_results(); });
  if (joined.ok()) RenumberFrom(0, *joined->mutable_results());
  return joined;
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
  uint64_t answered = 0;
  return Exchange<v1::InferStreamResponse>(
      *context, *stream, [&] { return WriteEach(source, write_batch); },
      [&](v1::InferStreamResponse& reply) {
        answered = RenumberFrom(answered, *reply.mutable_response()->mutable_results());
        return sink(*reply.mutable_response());
      });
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
      [&](v1::DescribeCausesResponse& response) {
        joined.set_version(response.version());
        MoveToEnd(*response.mutable_causes(), *joined.mutable_causes());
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
      texts, kTokenizeChunk,
      [&](v1::Rows piece) {
        v1::TokenizeRequest part = request;
        part.mutable_texts()->Swap(piece.mutable_text()->mutable_rows());
        return connection_->Call(connection_->queries(), &Stub::Tokenize, part);
      },
      [](v1::TokenizeResponse& response) { return response.mutable_rows(); });
}

}  // namespace beliefnet::client
