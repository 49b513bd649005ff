#include "server/rpc/train_reactor.h"

#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/rpc/streams.h"

namespace beliefnet::server {
namespace {

// Bounds on the responses that a client which does not read can leave with us.
constexpr size_t kMaxUnansweredBatches = 1024;
constexpr size_t kMaxUnsentBytes = 1 << 20;

// gRPC runs no reaction inside a Start or Finish call, so those are made under the lock. The model
// may answer at once, so it is called outside it.
class TrainReactor final : public grpc::ServerBidiReactor<v1::TrainRequest, v1::TrainResponse> {
 public:
  TrainReactor(grpc::CallbackServerContext& context, Gate& gate, Registry& registry)
      : context_(context),
        registry_(registry),
        pass_(gate, context, "Train", Role::kWrite, [this] { Stop(ShuttingDown()); }) {
    const std::lock_guard lock(mutex_);
    constructed_ = true;
    if (!pass_.admission().ok()) outcome_ = pass_.admission();
    Proceed();
  }

  void OnReadDone(bool ok) override {
    const absl::Status status = ok ? ChooseModel() : WhyReadFailed(context_, request_);
    if (absl::IsCancelled(status)) session_->broken = true;
    if (!status.ok() || model_ == nullptr) return Stop(status);
    {
      const std::lock_guard lock(mutex_);
      if (outcome_) return;
      ++with_model_;
    }
    if (!ok) {
      return model_->EndSession(session_, kCancellationLag, [this](const absl::Status& ended) {
        const std::lock_guard lock(mutex_);
        --with_model_;
        if (!outcome_) outcome_ = ended;
        Proceed();
      });
    }
    model_->Train(session_, std::move(request_),
                  [this](absl::StatusOr<v1::TrainResponse> reply) { OnLearned(std::move(reply)); });
    const std::lock_guard lock(mutex_);
    reading_ = false;
    Proceed();
  }

  void OnWriteDone(bool ok) override {
    if (!ok) OnCancel();
    const std::lock_guard lock(mutex_);
    writing_ = false;
    unsent_bytes_ -= unsent_.front().ByteSizeLong();
    unsent_.pop_front();
    Proceed();
  }

  void OnCancel() override {
    session_->broken = true;
    Stop(absl::CancelledError("the call was cancelled"));
  }

  void OnDone() override {
    // The thread that called Finish may still hold the lock.
    mutex_.lock();
    mutex_.unlock();
    delete this;
  }

 private:
  absl::Status ChooseModel() {
    if (model_ == nullptr) {
      name_ = request_.model();
      ASSIGN_OR_RETURN(auto model, registry_.Find(name_));
      const std::lock_guard lock(mutex_);
      model_ = std::move(model);
    }
    if (request_.model().empty() || request_.model() == name_) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat("this stream trains ", name_, ", and a request names another model"));
  }

  void OnLearned(absl::StatusOr<v1::TrainResponse> reply) {
    const std::lock_guard lock(mutex_);
    --with_model_;
    if (reply.ok()) {
      unsent_bytes_ += reply->ByteSizeLong();
      unsent_.push_back(*std::move(reply));
    } else if (!std::exchange(batch_failed_, true)) {
      // This batch came before whatever else may have stopped the stream.
      outcome_ = reply.status();
    }
    Proceed();
  }

  // Reads no more. Batches that the model has are still answered.
  void Stop(const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    if (!outcome_) outcome_ = status;
    if (constructed_) Proceed();
  }

  // Starts whatever the state allows. The caller holds the lock.
  void Proceed() {
    if (!writing_ && !unsent_.empty()) {
      writing_ = true;
      StartWrite(&unsent_.front());
    }
    if (!outcome_ && !reading_ && HasRoom()) {
      reading_ = true;
      MarkUnread(request_);
      StartRead(&request_);
    }
    if (outcome_ && with_model_ == 0 && unsent_.empty() && !std::exchange(finished_, true)) {
      Finish(pass_.Conclude(*outcome_));
    }
  }

  // A stream with nothing in the queue may always add a batch, so none starves, and each is woken
  // by an answer of its own.
  bool HasRoom() const {
    return with_model_ + unsent_.size() < kMaxUnansweredBatches &&
           unsent_bytes_ < kMaxUnsentBytes && (with_model_ == 0 || model_->has_room());
  }

  grpc::CallbackServerContext& context_;
  Registry& registry_;
  const std::shared_ptr<TrainSession> session_ = std::make_shared<TrainSession>();
  // These three belong to the read in progress.
  v1::TrainRequest request_;
  std::string name_;
  std::shared_ptr<HostedModel> model_;

  std::mutex mutex_;
  size_t with_model_ = 0;
  std::deque<v1::TrainResponse> unsent_;
  size_t unsent_bytes_ = 0;
  // Set when nothing more is to be read.
  std::optional<absl::Status> outcome_;
  bool constructed_ = false;
  bool reading_ = false;
  bool writing_ = false;
  bool batch_failed_ = false;
  bool finished_ = false;

  // Last, because the gate may call Stop at any time in its life.
  const Gate::Pass pass_;
};

}  // namespace

grpc::ServerBidiReactor<v1::TrainRequest, v1::TrainResponse>* NewTrainReactor(
    grpc::CallbackServerContext& context, Gate& gate, Registry& registry) {
  return new TrainReactor(context, gate, registry);
}

}  // namespace beliefnet::server
