#include <algorithm>
#include <climits>
#include <optional>
#include <thread>
#include <utility>

#include "beliefnet/v1/model_service.grpc.pb.h"
#include "server/hosting/model_name.h"
#include "server/hosting/registry.h"
#include "server/model/queries.h"
#include "server/rpc/gate.h"
#include "server/rpc/services.h"
#include "server/rpc/streams.h"

namespace beliefnet::server {
namespace {

constexpr int kDefaultPageSize = 100;
constexpr int kMaxPageSize = 1000;
// A page stays below the 4 MiB that clients accept by default.
constexpr size_t kPageBytes = 2 << 20;

template <typename Request>
std::optional<uint64_t> VersionOf(const Request& request) {
  return request.has_version() ? std::optional<uint64_t>(request.version()) : std::nullopt;
}

class ModelService final : public v1::ModelService::Service {
 public:
  ModelService(Gate& gate, Registry& registry) : gate_(gate), registry_(registry) {}

  grpc::Status CreateModel(grpc::ServerContext* context, const v1::CreateModelRequest* request,
                           v1::CreateModelResponse* response) override {
    return gate_.Serve(context, __func__, Role::kWrite, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(*response->mutable_model(), registry_.Create(*request, work));
      return absl::OkStatus();
    });
  }

  grpc::Status CreateModelInParts(grpc::ServerContext* context,
                                  grpc::ServerReader<v1::CreateModelInPartsRequest>* reader,
                                  v1::CreateModelInPartsResponse* response) override {
    return gate_.Serve(context, __func__, Role::kWrite, [&](const WorkContext& work) {
      const uint64_t limit = std::min<uint64_t>(registry_.options().limits.model_bytes, INT_MAX);
      v1::CreateModelRequest whole;
      uint64_t bytes = 0;
      RETURN_IF_ERROR(ReadEach<v1::CreateModelInPartsRequest>(
          context, reader, [&](const v1::CreateModelInPartsRequest& request, bool) {
            RETURN_IF_ERROR(CheckUploadSize("the spec", bytes += request.ByteSizeLong(), limit));
            whole.MergeFrom(request.part());
            return absl::OkStatus();
          }));
      std::this_thread::sleep_for(kCancellationLag);
      RETURN_IF_ERROR(work.CheckCancelled());
      ASSIGN_OR_RETURN(*response->mutable_model(), registry_.Create(whole, work));
      return absl::OkStatus();
    });
  }

  grpc::Status GetModel(grpc::ServerContext* context, const v1::GetModelRequest* request,
                        v1::GetModelResponse* response) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto model, registry_.Find(request->name()));
      ASSIGN_OR_RETURN(*response->mutable_model(), model->Describe(work));
      return absl::OkStatus();
    });
  }

  grpc::Status ListModels(grpc::ServerContext* context, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      if (request->page_size() < 0) return absl::InvalidArgumentError("page_size is negative");
      const int size = request->page_size() == 0 ? kDefaultPageSize
                                                 : std::min(request->page_size(), kMaxPageSize);
      size_t bytes = 0;
      for (const auto& model : registry_.List(request->page_token(), size + 1)) {
        if (response->models_size() == size || bytes > kPageBytes) {
          ASSIGN_OR_RETURN(const auto last, ParseModelName(response->models().rbegin()->name()));
          response->set_next_page_token(std::string(last));
          break;
        }
        v1::Model& listed = *response->add_models();
        ASSIGN_OR_RETURN(listed, model->Describe(work));
        listed.clear_learning_curve();
        bytes += listed.ByteSizeLong();
      }
      return absl::OkStatus();
    });
  }

  grpc::Status UpdateModel(grpc::ServerContext* context, const v1::UpdateModelRequest* request,
                           v1::UpdateModelResponse* response) override {
    return Change(context, __func__, request->name(), *response->mutable_model(),
                  [&](HostedModel& model, const WorkContext& work) {
                    return model.Execute(*request, work).status();
                  });
  }

  grpc::Status DeleteModel(grpc::ServerContext* context, const v1::DeleteModelRequest* request,
                           v1::DeleteModelResponse*) override {
    return gate_.Serve(context, __func__, Role::kWrite,
                       [&](const WorkContext&) { return registry_.Delete(request->name()); });
  }

  grpc::Status EditGraph(grpc::ServerContext* context, const v1::EditGraphRequest* request,
                         v1::EditGraphResponse* response) override {
    return Change(context, __func__, request->name(), *response->mutable_model(),
                  [&](HostedModel& model, const WorkContext& work) {
                    return model.Execute(*request, work).status();
                  });
  }

  grpc::Status ExportGraph(grpc::ServerContext* context, const v1::ExportGraphRequest* request,
                           grpc::ServerWriter<v1::ExportGraphResponse>* writer) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto snapshot, registry_.Read(request->name(), request->min_version(),
                                                           work, request->ignore_pin()));
      return server::ExportGraph(*snapshot, *request, [&](const v1::ExportGraphResponse& part) {
        return Send(writer, part);
      });
    });
  }

  grpc::Status ExportModel(grpc::ServerContext* context, const v1::ExportModelRequest* request,
                           grpc::ServerWriter<v1::ExportModelResponse>* writer) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto model, registry_.Find(request->name()));
      ASSIGN_OR_RETURN(const ModelFile file, model->Export(VersionOf(*request), work));
      v1::ExportModelResponse response;
      response.set_version(file.version);
      return ForEachChunk(file.bytes, [&](std::string_view chunk, bool) {
        response.mutable_chunk()->assign(chunk);
        return Send(writer, response);
      });
    });
  }

  grpc::Status ImportModel(grpc::ServerContext* context,
                           grpc::ServerReader<v1::ImportModelRequest>* reader,
                           v1::ImportModelResponse* response) override {
    return gate_.Serve(context, __func__, Role::kWrite, [&](const WorkContext& work) {
      const ModelLimits& limits = registry_.options().limits;
      std::string id;
      bool replace = false;
      std::string file;
      RETURN_IF_ERROR(ReadEach<v1::ImportModelRequest>(
          context, reader, [&](const v1::ImportModelRequest& request, bool first) {
            if (first) {
              id = request.model_id();
              replace = request.replace();
              RETURN_IF_ERROR(CheckModelId(id));
            }
            RETURN_IF_ERROR(CheckModelFileSize(file.size() + request.chunk().size(), limits));
            file += request.chunk();
            return absl::OkStatus();
          }));
      ASSIGN_OR_RETURN(*response->mutable_model(),
                       registry_.Import(id, std::move(file), replace, work));
      return absl::OkStatus();
    });
  }

  grpc::Status CreateCheckpoint(grpc::ServerContext* context,
                                const v1::CreateCheckpointRequest* request,
                                v1::CreateCheckpointResponse* response) override {
    return gate_.Serve(context, __func__, Role::kWrite, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto model, registry_.Find(request->model()));
      ASSIGN_OR_RETURN(*response->mutable_checkpoint(), model->CreateCheckpoint(work));
      return absl::OkStatus();
    });
  }

  grpc::Status ListCheckpoints(grpc::ServerContext* context,
                               const v1::ListCheckpointsRequest* request,
                               v1::ListCheckpointsResponse* response) override {
    return gate_.Serve(context, __func__, Role::kRead, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto model, registry_.Find(request->model()));
      ASSIGN_OR_RETURN(const auto checkpoints, model->ListCheckpoints(work));
      response->mutable_checkpoints()->Add(checkpoints.begin(), checkpoints.end());
      return absl::OkStatus();
    });
  }

  grpc::Status RollBackModel(grpc::ServerContext* context, const v1::RollBackModelRequest* request,
                             v1::RollBackModelResponse* response) override {
    return Change(context, __func__, request->name(), *response->mutable_model(),
                  [&](HostedModel& model, const WorkContext& work) {
                    return model.RollBack(request->version(), work);
                  });
  }

  grpc::Status PinModel(grpc::ServerContext* context, const v1::PinModelRequest* request,
                        v1::PinModelResponse* response) override {
    return Change(context, __func__, request->name(), *response->mutable_model(),
                  [&](HostedModel& model, const WorkContext& work) {
                    return model.Pin(VersionOf(*request), work);
                  });
  }

 private:
  // Serves a call that changes a model and answers with it.
  grpc::Status Change(const grpc::ServerContext* context, std::string_view method,
                      const std::string& name, v1::Model& changed,
                      absl::FunctionRef<absl::Status(HostedModel&, const WorkContext&)> change) {
    return gate_.Serve(context, method, Role::kWrite, [&](const WorkContext& work) {
      ASSIGN_OR_RETURN(const auto model, registry_.Find(name));
      RETURN_IF_ERROR(change(*model, work));
      ASSIGN_OR_RETURN(changed, model->Describe(work));
      return absl::OkStatus();
    });
  }

  Gate& gate_;
  Registry& registry_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewModelService(Gate& gate, Registry& registry) {
  return std::make_unique<ModelService>(gate, registry);
}

}  // namespace beliefnet::server
