#include "server/hosting/hosted_model.h"

#include <future>
#include <utility>

#include "core/base/status_macros.h"
#include "server/storage/model_file.h"

namespace beliefnet::server {
namespace {

constexpr std::chrono::milliseconds kCancellationPoll(10);
// What a queued batch costs beyond its message, so that empty ones fill the queue too.
constexpr size_t kBatchOverheadBytes = 1024;

v1::Checkpoint ToProto(const StoredCheckpoint& stored) {
  v1::Checkpoint checkpoint;
  checkpoint.set_version(stored.version);
  checkpoint.set_rows_seen(stored.rows_seen);
  checkpoint.set_size_bytes(stored.size_bytes);
  checkpoint.set_create_time_seconds(stored.create_time_seconds);
  return checkpoint;
}

}  // namespace

HostedModel::HostedModel(const std::string& id, HostingContext& context)
    : context_(context), publication_(id), trainer_(id, context, worker_, publication_) {}

absl::Status HostedModel::Begin(std::unique_ptr<ModelState> state) {
  return Call({}, [&] { return trainer_.Begin(std::move(state)); });
}

void HostedModel::StartRecovery() {
  worker_.PostUrgent([this] { trainer_.Recover(); });
}

void HostedModel::Condemn(const absl::Status& damage) {
  publication_.Withdraw(damage);
  const std::lock_guard lock(mutex_);
  closure_ = damage;
}

absl::Status HostedModel::Restore(std::unique_ptr<ModelState> state, const WorkContext& work) {
  return Call(work, [&] { return trainer_.Restore(std::move(state)); });
}

void HostedModel::Close(const absl::Status& reason, bool checkpoint) {
  {
    const std::lock_guard lock(mutex_);
    closure_ = reason;
  }
  worker_.Stop();
  trainer_.Close(checkpoint);
  publication_.Withdraw(reason);
}

void HostedModel::Train(std::shared_ptr<TrainSession> session, v1::TrainRequest request,
                        TrainDone done) {
  struct Batch {
    std::shared_ptr<const Command> command;
    v1::TrainResponse response;
  };
  auto batch = std::make_shared<Batch>();
  batch->command = std::make_shared<const Command>(std::move(request));
  const size_t bytes = EncodedSize(*batch->command) + kBatchOverheadBytes;
  queued_bytes_ += bytes;
  auto learn = [this, session, batch]() -> absl::Status {
    ASSIGN_OR_RETURN(Reply reply, trainer_.Train(*session, std::move(batch->command)));
    batch->response = std::get<v1::TrainResponse>(std::move(reply));
    return absl::OkStatus();
  };
  auto acknowledge = [this, batch, bytes, start = Clock::now(),
                      done = std::move(done)](const absl::Status& status) {
    queued_bytes_ -= bytes;
    if (!status.ok()) return done(status);
    publication_.Count(batch->response);
    context_.observer.OnBatch(SecondsSince(start));
    done(std::move(batch->response));
  };
  Enqueue(std::move(session), std::move(learn), std::move(acknowledge));
}

void HostedModel::EndSession(std::shared_ptr<TrainSession> session, Clock::duration doubt,
                             Done done) {
  auto end = [this, session, doubt] { return trainer_.EndSession(*session, doubt); };
  Enqueue(std::move(session), std::move(end), std::move(done));
}

absl::StatusOr<Reply> HostedModel::Execute(Command command, const WorkContext& work) {
  const auto shared = std::make_shared<const Command>(std::move(command));
  Reply reply;
  RETURN_IF_ERROR(Call(work, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(reply, trainer_.Execute(shared));
    return absl::OkStatus();
  }));
  return reply;
}

absl::Status HostedModel::Inspect(const WorkContext& work,
                                  absl::FunctionRef<absl::Status(const ModelState&)> look) {
  return Call(work, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const ModelState* state, trainer_.state());
    return look(*state);
  });
}

absl::StatusOr<std::shared_ptr<const Snapshot>> HostedModel::Read(uint64_t min_version,
                                                                  const WorkContext& work,
                                                                  bool ignore_pin) {
  for (;;) {
    absl::StatusOr<std::shared_ptr<const Snapshot>> snapshot =
        publication_.Read(min_version, ignore_pin);
    if (!snapshot.ok() || *snapshot != nullptr) return snapshot;
    RETURN_IF_ERROR(Call(work, [this] {
      trainer_.Publish();
      return absl::OkStatus();
    }));
  }
}

absl::StatusOr<v1::Model> HostedModel::Describe(const WorkContext& work) {
  if (!settled()) {
    const absl::Status waited = Call(work, [] { return absl::OkStatus(); });
    if (!settled()) return waited;
  }
  return publication_.Describe();
}

ModelStats HostedModel::Stats() const {
  ModelStats stats = publication_.Stats();
  stats.queued_bytes = queued_bytes_;
  return stats;
}

absl::StatusOr<v1::Checkpoint> HostedModel::CreateCheckpoint(const WorkContext& work) {
  Journal::PendingCheckpoint written;
  RETURN_IF_ERROR(Call(work, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(written, trainer_.Checkpoint());
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(const StoredCheckpoint checkpoint, written.get());
  return ToProto(checkpoint);
}

absl::StatusOr<std::vector<v1::Checkpoint>> HostedModel::ListCheckpoints(const WorkContext& work) {
  std::vector<v1::Checkpoint> checkpoints;
  RETURN_IF_ERROR(Call(work, [&] {
    for (const StoredCheckpoint& stored : trainer_.ListCheckpoints()) {
      checkpoints.push_back(ToProto(stored));
    }
    return absl::OkStatus();
  }));
  return checkpoints;
}

absl::Status HostedModel::RollBack(uint64_t version, const WorkContext& work) {
  return Call(work, [&] { return trainer_.RollBack(version); });
}

absl::Status HostedModel::Pin(std::optional<uint64_t> version, const WorkContext& work) {
  return Call(work, [&] { return trainer_.Pin(version); });
}

absl::StatusOr<ModelFile> HostedModel::Export(std::optional<uint64_t> version,
                                              const WorkContext& work) {
  std::string payload;
  RETURN_IF_ERROR(Call(work, [&]() -> absl::Status {
    if (version) {
      ASSIGN_OR_RETURN(payload, trainer_.ReadCheckpoint(*version));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const ModelState* state, trainer_.state());
    version = state->version();
    payload = state->Save();
    return absl::OkStatus();
  }));
  return ModelFile{*version, EncodeModelFile(payload)};
}

absl::Status HostedModel::Call(const WorkContext& work, absl::FunctionRef<absl::Status()> task) {
  struct Turn {
    // Whoever sets it decides: the trainer runs the task, or the caller leaves and takes the
    // task's variables with it.
    std::atomic<bool> taken = false;
    std::promise<absl::Status> result;
  };
  const auto turn = std::make_shared<Turn>();
  std::future<absl::Status> result = turn->result.get_future();
  const bool posted = worker_.PostUrgent([this, turn, task] {
    if (turn->taken.exchange(true)) return;
    absl::Status status = closure();
    if (status.ok()) status = task();
    trainer_.WhenDurable(
        [turn, status](const absl::Status& durable) {
          turn->result.set_value(status.ok() ? durable : status);
        },
        /*hurry=*/true);
  });
  if (!posted) return closure();
  while (result.wait_for(kCancellationPoll) != std::future_status::ready) {
    if (work.Cancelled() && !turn->taken.exchange(true)) return work.CheckCancelled();
  }
  return result.get();
}

void HostedModel::Enqueue(std::shared_ptr<TrainSession> session, std::function<absl::Status()> task,
                          Done done) {
  const bool posted = worker_.Post([this, session, task = std::move(task), done] {
    absl::Status status = closure();
    if (status.ok()) status = task();
    if (!status.ok()) session->broken = true;
    // A sender refills the queue as it hears back. With more batches waiting than there are to
    // acknowledge, a commit can wait for company and the trainer will still not run dry.
    const bool hurry = ++awaiting_commit_ >= worker_.backlog();
    trainer_.WhenDurable(
        [this, session, status, done](const absl::Status& durable) {
          --awaiting_commit_;
          if (!durable.ok()) session->broken = true;
          done(durable.ok() ? status : durable);
        },
        hurry);
  });
  if (!posted) done(closure());
}

absl::Status HostedModel::closure() const {
  const std::lock_guard lock(mutex_);
  return closure_;
}

}  // namespace beliefnet::server
