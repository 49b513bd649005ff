#include <optional>

#include "beliefnet/v1/query_service.grpc.pb.h"
#include "server/hosting/registry.h"
#include "server/model/evaluation.h"
#include "server/model/queries.h"
#include "server/rpc/gate.h"
#include "server/rpc/services.h"
#include "server/rpc/streams.h"

namespace beliefnet::server {
namespace {

constexpr int kRowsOfQuickQuery = 16;

class QueryService final : public v1::QueryService::Service {
 public:
  QueryService(Gate& gate, Registry& registry)
      : gate_(gate), registry_(registry), limits_(registry.options().limits) {}

  grpc::Status Infer(grpc::ServerContext* context, const v1::InferRequest* request,
                     v1::InferResponse* response) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      RETURN_IF_ERROR(Answer(*request, work, *response));
      if (response->results_size() <= kRowsOfQuickQuery) registry_.ExpectQuickQueries();
      return absl::OkStatus();
    });
  }

  grpc::Status InferStream(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::InferStreamResponse, v1::InferStreamRequest>* stream) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      return ReadEach<v1::InferStreamRequest>(
          context, stream, [&](const v1::InferStreamRequest& request, bool) {
            v1::InferStreamResponse response;
            RETURN_IF_ERROR(Answer(request.request(), work, *response.mutable_response()));
            return Send(stream, response);
          });
    });
  }

  grpc::Status Evaluate(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::EvaluateResponse, v1::EvaluateRequest>* stream) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      std::optional<Evaluation> evaluation;
      return ReadEach<v1::EvaluateRequest>(
          context, stream, [&](const v1::EvaluateRequest& request, bool first) {
            if (first) {
              ASSIGN_OR_RETURN(auto snapshot, SnapshotFor(request, work));
              evaluation.emplace(std::move(snapshot), request.options(), limits_);
            }
            ASSIGN_OR_RETURN(const v1::EvaluateResponse response, evaluation->Add(request, work));
            return Send(stream, response);
          });
    });
  }

  grpc::Status Sample(grpc::ServerContext* context, const v1::SampleRequest* request,
                      grpc::ServerWriter<v1::SampleResponse>* writer) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto snapshot, SnapshotFor(*request, work));
      return server::Sample(*snapshot, *request, limits_, work,
                            [&](const v1::SampleResponse& part) { return Send(writer, part); });
    });
  }

  grpc::Status DescribeCauses(grpc::ServerContext* context,
                              const v1::DescribeCausesRequest* request,
                              grpc::ServerWriter<v1::DescribeCausesResponse>* writer) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto snapshot, SnapshotFor(*request, work));
      return server::DescribeCauses(
          *snapshot, *request, work,
          [&](const v1::DescribeCausesResponse& part) { return Send(writer, part); });
    });
  }

  grpc::Status FindNeighbours(grpc::ServerContext* context,
                              const v1::FindNeighboursRequest* request,
                              v1::FindNeighboursResponse* response) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto snapshot, SnapshotFor(*request, work));
      ASSIGN_OR_RETURN(*response, server::FindNeighbours(*snapshot, *request));
      return absl::OkStatus();
    });
  }

  grpc::Status Tokenize(grpc::ServerContext* context, const v1::TokenizeRequest* request,
                        v1::TokenizeResponse* response) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      std::shared_ptr<const Snapshot> snapshot;
      if (request->source_case() == v1::TokenizeRequest::kModel) {
        ASSIGN_OR_RETURN(snapshot, registry_.Read(request->model(), 0, work));
      }
      ASSIGN_OR_RETURN(*response, server::Tokenize(snapshot.get(), *request, limits_));
      return absl::OkStatus();
    });
  }

 private:
  template <typename Request>
  absl::StatusOr<std::shared_ptr<const Snapshot>> SnapshotFor(const Request& request,
                                                              const WorkContext& work) {
    return registry_.Read(request.model(), request.min_version(), work);
  }

  absl::Status Answer(const v1::InferRequest& request, const WorkContext& work,
                      v1::InferResponse& response) {
    ASSIGN_OR_RETURN(const auto snapshot, SnapshotFor(request, work));
    return server::Infer(*snapshot, request, limits_, work, response);
  }

  Gate& gate_;
  Registry& registry_;
  const ModelLimits& limits_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewQueryService(Gate& gate, Registry& registry) {
  return std::make_unique<QueryService>(gate, registry);
}

}  // namespace beliefnet::server
