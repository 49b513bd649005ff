#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "beliefnet/v1/training_service.grpc.pb.h"
#include "server/hosting/registry.h"
#include "server/rpc/gate.h"
#include "server/rpc/services.h"
#include "server/rpc/streams.h"
#include "server/rpc/train_reactor.h"

namespace beliefnet::server {
namespace {

// Joins chunks into a set of statistics.
class StatisticsUpload {
 public:
  // A set is logged as one row of the store.
  explicit StatisticsUpload(const ModelLimits& limits)
      : limit_(std::min(limits.model_bytes, Database::kMaxValueBytes)) {}

  absl::Status Add(const v1::StatisticsChunk& chunk) {
    RETURN_IF_ERROR(
        CheckUploadSize("a set of statistics", bytes_.size() + chunk.data().size(), limit_));
    bytes_ += chunk.data();
    return absl::OkStatus();
  }

  bool empty() const { return bytes_.empty(); }
  std::string Take() { return std::exchange(bytes_, {}); }

 private:
  const uint64_t limit_;
  std::string bytes_;
};

absl::Status Unfinished() {
  return absl::InvalidArgumentError("the stream ended before a statistics chunk marked as last");
}

// The state of one ComputeStatistics call.
class StatisticsCall {
 public:
  StatisticsCall(Registry& registry, const WorkContext& work)
      : registry_(registry), work_(work), upload_(registry.options().limits) {}

  absl::Status Add(const v1::ComputeStatisticsRequest& request, bool first) {
    if (first) {
      ASSIGN_OR_RETURN(model_, registry_.Find(request.model()));
      version_ = request.version();
    }
    RETURN_IF_ERROR(upload_.Add(request.statistics()));
    if (!request.has_rows() && !request.statistics().last()) return absl::OkStatus();
    return AtVersion([&](const ModelState& state) {
      if (request.has_rows()) {
        RETURN_IF_ERROR(state.AddRows(request.rows(), request.first_row(), sum_));
      }
      if (!request.statistics().last()) return absl::OkStatus();
      return state.AddStatistics(upload_.Take(), sum_);
    });
  }

  template <typename Writer>
  absl::Status SendSum(Writer* writer) {
    if (!upload_.empty()) return Unfinished();
    std::string bytes;
    RETURN_IF_ERROR(AtVersion([&](const ModelState& state) {
      ASSIGN_OR_RETURN(bytes, state.EncodeStatistics(sum_));
      return absl::OkStatus();
    }));
    v1::ComputeStatisticsResponse response;
    response.set_version(version_);
    response.set_rows(sum_.rows());
    return ForEachChunk(bytes, [&](std::string_view chunk, bool last) {
      response.mutable_statistics()->mutable_data()->assign(chunk);
      response.mutable_statistics()->set_last(last);
      return Send(writer, response);
    });
  }

 private:
  absl::Status AtVersion(absl::FunctionRef<absl::Status(const ModelState&)> look) {
    return model_->Inspect(work_, [&](const ModelState& state) {
      if (state.version() == version_) return look(state);
      return absl::AbortedError(absl::StrCat("statistics of version ", version_,
                                             " were asked for, but the model is at version ",
                                             state.version()));
    });
  }

  Registry& registry_;
  const WorkContext& work_;
  std::shared_ptr<HostedModel> model_;
  uint64_t version_ = 0;
  StatisticsUpload upload_;
  StatisticsSum sum_;
};

class TrainingService final
    : public v1::TrainingService::WithCallbackMethod_Train<v1::TrainingService::Service> {
 public:
  TrainingService(Gate& gate, Registry& registry) : gate_(gate), registry_(registry) {}

  grpc::ServerBidiReactor<v1::TrainRequest, v1::TrainResponse>* Train(
      grpc::CallbackServerContext* context) override {
    return NewTrainReactor(*context, gate_, registry_);
  }

  grpc::Status Update(grpc::ServerContext* context, const v1::UpdateRequest* request,
                      v1::UpdateResponse* response) override {
    return gate_.Serve(context, __func__, Role::kWrite, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto model, registry_.Find(request->model()));
      ASSIGN_OR_RETURN(const Reply reply, model->Execute(*request, work));
      *response = std::get<v1::UpdateResponse>(reply);
      return absl::OkStatus();
    });
  }

  grpc::Status GetOffsets(grpc::ServerContext* context, const v1::GetOffsetsRequest* request,
                          v1::GetOffsetsResponse* response) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto model, registry_.Find(request->model()));
      return model->Inspect(work, [&](const ModelState& state) {
        *response = state.Offsets();
        return absl::OkStatus();
      });
    });
  }

  grpc::Status ComputeStatistics(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::ComputeStatisticsResponse, v1::ComputeStatisticsRequest>* stream)
      override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      StatisticsCall call(registry_, work);
      RETURN_IF_ERROR(ReadEach<v1::ComputeStatisticsRequest>(
          context, stream, [&](const v1::ComputeStatisticsRequest& request, bool first) {
            return call.Add(request, first);
          }));
      return call.SendSum(stream);
    });
  }

  grpc::Status ApplyStatistics(grpc::ServerContext* context,
                               grpc::ServerReader<v1::ApplyStatisticsRequest>* reader,
                               v1::ApplyStatisticsResponse* response) override {
    return gate_.Serve(context, __func__, Role::kWrite, [&](const WorkContext& work) {
      std::shared_ptr<HostedModel> model;
      v1::ApplyStatisticsRequest whole;
      StatisticsUpload upload(registry_.options().limits);
      bool complete = false;
      RETURN_IF_ERROR(ReadEach<v1::ApplyStatisticsRequest>(
          context, reader, [&](const v1::ApplyStatisticsRequest& request, bool first) {
            if (complete) return absl::InvalidArgumentError("a request follows the last chunk");
            if (first) {
              ASSIGN_OR_RETURN(model, registry_.Find(request.model()));
              whole = request;
            }
            complete = request.statistics().last();
            return upload.Add(request.statistics());
          }));
      if (!complete) return Unfinished();
      whole.mutable_statistics()->set_data(upload.Take());
      whole.mutable_statistics()->set_last(true);
      ASSIGN_OR_RETURN(const Reply reply, model->Execute(std::move(whole), work));
      *response = std::get<v1::ApplyStatisticsResponse>(reply);
      return absl::OkStatus();
    });
  }

 private:
  Gate& gate_;
  Registry& registry_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewTrainingService(Gate& gate, Registry& registry) {
  return std::make_unique<TrainingService>(gate, registry);
}

}  // namespace beliefnet::server
