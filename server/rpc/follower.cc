#include "server/rpc/follower.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "beliefnet/v1/model_service.grpc.pb.h"
#include "server/hosting/model_name.h"
#include "server/hosting/registry.h"
#include "server/rpc/address.h"
#include "server/rpc/security.h"
#include "server/rpc/streams.h"

namespace beliefnet::server {
namespace {

// A copy costs the other server's trainer a save, so the pause after one is this many times as long
// as the wait for its first chunk.
constexpr double kPausePerSave = 10;
constexpr double kLongestPauseSeconds = 60;

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// Changes when the model that answers queries does, even if it is made anew up to the same version.
std::string ServingIdentity(const v1::Model& model) {
  if (!model.has_pinned_version()) return model.SerializeAsString();
  return absl::StrCat(model.pinned_version(), " ", model.pinned().fingerprint());
}

class PollingFollower final : public Follower {
 public:
  PollingFollower(const FollowOptions& options, const std::shared_ptr<grpc::Channel>& channel,
                  std::string token, Registry& registry, Observer& observer)
      : options_(options),
        channel_(channel),
        stub_(v1::ModelService::NewStub(channel)),
        token_(std::move(token)),
        registry_(registry),
        observer_(observer) {
    worker_.Post([this] { Poll(); });
  }

  ~PollingFollower() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      if (call_ != nullptr) call_->TryCancel();
    }
    worker_.Stop();
  }

  bool caught_up() const override { return caught_up_; }

 private:
  struct Copy {
    std::string identity;
    Clock::time_point not_before;
    absl::Status status;
  };

  void Poll() {
    // A connection makes progress only while something waits for it, and a failing call does not.
    channel_->WaitForConnected(std::chrono::system_clock::now() + std::chrono::milliseconds(250));
    Report("", status_, CatchUp());
    worker_.PostAt(SecondsFromNow(options_.interval_seconds), [this] { Poll(); });
  }

  absl::Status CatchUp() {
    ASSIGN_OR_RETURN(const std::vector<v1::Model> models, ListModels());
    std::map<std::string, Copy> gone;
    gone.swap(copies_);
    for (const v1::Model& model : models) copies_.insert(gone.extract(model.name()));
    for (const auto& copy : gone) registry_.Delete(copy.first).IgnoreError();

    for (const v1::Model& model : models) {
      Copy& copy = copies_[model.name()];
      if (model.state() == v1::Model::STATE_FAILED) {
        copy.status = absl::FailedPreconditionError(model.error());
        continue;
      }
      if (Clock::now() < copy.not_before) continue;
      std::string identity = ServingIdentity(model);
      if (identity == copy.identity) continue;
      Report(model.name(), copy.status, Fetch(model, copy));
      if (copy.status.ok()) copy.identity = std::move(identity);
    }
    // A model that cannot be copied at all must not keep the others from being served.
    const auto interrupted = [](const auto& copy) {
      return absl::IsUnavailable(copy.second.status) || absl::IsCancelled(copy.second.status);
    };
    if (std::none_of(copies_.begin(), copies_.end(), interrupted)) caught_up_ = true;
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<v1::Model>> ListModels() {
    std::vector<v1::Model> models;
    v1::ListModelsRequest request;
    do {
      v1::ListModelsResponse page;
      RETURN_IF_ERROR(FromGrpc(stub_->ListModels(NewCall(), request, &page)));
      models.insert(models.end(), page.models().begin(), page.models().end());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return models;
  }

  absl::Status Fetch(const v1::Model& model, Copy& copy) {
    ASSIGN_OR_RETURN(const std::string_view id, ParseModelName(model.name()));
    v1::ExportModelRequest request;
    request.set_name(model.name());
    if (model.has_pinned_version()) request.set_version(model.pinned_version());
    const Clock::time_point start = Clock::now();
    grpc::ClientContext* call = NewCall();
    const auto reader = stub_->ExportModel(call, request);
    const ModelLimits& limits = registry_.options().limits;
    std::string file;
    absl::Status size;
    for (v1::ExportModelResponse response; size.ok() && reader->Read(&response);) {
      if (file.empty()) {
        copy.not_before =
            SecondsFromNow(std::min(kPausePerSave * SecondsSince(start), kLongestPauseSeconds));
      }
      file += response.chunk();
      size = CheckModelFileSize(file.size(), limits);
    }
    if (!size.ok()) call->TryCancel();
    const absl::Status transfer = FromGrpc(reader->Finish());
    RETURN_IF_ERROR(size);
    RETURN_IF_ERROR(transfer);
    return registry_.Mirror(std::string(id), std::move(file));
  }

  // The context lasts until the next one is made.
  grpc::ClientContext* NewCall() {
    const std::lock_guard lock(mutex_);
    call_ = std::make_unique<grpc::ClientContext>();
    if (!token_.empty()) call_->AddMetadata("authorization", "Bearer " + token_);
    if (stopping_) call_->TryCancel();
    return call_.get();
  }

  // Logs changes only, so that an outage takes two lines.
  void Report(const std::string& model, absl::Status& last, const absl::Status& status) {
    if (status.code() != last.code() && !absl::IsCancelled(status)) {
      observer_.OnEvent(status.ok() ? Severity::kInfo : Severity::kWarning,
                        status.ok() ? "follow_resumed" : "follow_failed",
                        {{"address", options_.address},
                         {"model", model},
                         {"error", std::string(status.message())}});
    }
    last = status;
  }

  const FollowOptions& options_;
  const std::shared_ptr<grpc::Channel> channel_;
  const std::unique_ptr<v1::ModelService::Stub> stub_;
  const std::string token_;
  Registry& registry_;
  Observer& observer_;

  std::map<std::string, Copy> copies_;
  absl::Status status_;
  std::atomic<bool> caught_up_ = false;

  std::mutex mutex_;
  std::unique_ptr<grpc::ClientContext> call_;
  bool stopping_ = false;
  Worker worker_{"follower"};
};

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> LoadCredentials(
    const FollowOptions& options) {
  if (options.tls_cert.empty() != options.tls_key.empty() ||
      (options.tls_ca.empty() && !options.tls_cert.empty())) {
    return absl::InvalidArgumentError(
        "--follow-tls-cert and --follow-tls-key need each other, and --follow-tls-ca");
  }
  if (options.tls_ca.empty()) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls;
  ASSIGN_OR_RETURN(tls.pem_root_certs, ReadOptionalFile(options.tls_ca));
  ASSIGN_OR_RETURN(tls.pem_cert_chain, ReadOptionalFile(options.tls_cert));
  ASSIGN_OR_RETURN(tls.pem_private_key, ReadOptionalFile(options.tls_key));
  return grpc::SslCredentials(tls);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Follower>> Follower::Start(const FollowOptions& options,
                                                          Registry& registry, Observer& observer) {
  ASSIGN_OR_RETURN(const auto credentials, LoadCredentials(options));
  std::string token;
  if (!options.token_file.empty()) {
    ASSIGN_OR_RETURN(const auto tokens, ReadTokenFile(options.token_file));
    token = tokens.front();
  }
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2'000);
  // Loopback traffic may be unencrypted, so it must not leave through $http_proxy.
  if (IsLoopback(options.address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return std::make_unique<PollingFollower>(
      options, grpc::CreateCustomChannel(options.address, credentials, arguments), std::move(token),
      registry, observer);
}

}  // namespace beliefnet::server
