// Commands and the publishing of their results. trainer_history.cc has the rest of Trainer.

#include "server/hosting/trainer.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/model.h"
#include "server/hosting/model_name.h"

namespace beliefnet::server {
namespace {

// A snapshot copies the parameters. The pause after one is a multiple of its cost, which bounds the
// share of time that goes to copying: a small model is fresh after every batch, and a large one
// soon after. While batches are waiting nobody expects the very latest, and the pause is longer.
constexpr double kIdlePausePerCost = 20;
constexpr double kBusyPausePerCost = 50;
constexpr double kLeastBusyPauseSeconds = 0.5;

uint64_t NextSessionId() {
  static std::atomic<uint64_t> next = std::chrono::system_clock::now().time_since_epoch().count();
  return next++;
}

}  // namespace

TrainSession::TrainSession() : id(NextSessionId()) {}

Trainer::Trainer(std::string id, HostingContext& context, Worker& worker, Publication& publication)
    : id_(std::move(id)), context_(context), worker_(worker), publication_(publication) {
  Attach(nullptr);
}

absl::StatusOr<Reply> Trainer::Execute(std::shared_ptr<const Command> command) {
  RETURN_IF_ERROR(Health());
  const uint64_t version = state_->version();
  const bool was_warming_up = state_->warming_up();
  const Clock::time_point start = Clock::now();
  absl::StatusOr<Reply> reply = RunCommand(*command, *state_);
  if (state_->version() == version) return reply;
  const double seconds = SecondsSince(start);

  // Whoever edits a model, or sees it become ready, expects the next query to show it.
  const bool at_once = std::holds_alternative<v1::UpdateModelRequest>(*command) ||
                       std::holds_alternative<v1::EditGraphRequest>(*command) ||
                       was_warming_up != state_->warming_up();
  Announce({.command = command, .version = state_->version()}, at_once);
  PublishSoon();
  NoteLogged(*command, seconds);
  return reply;
}

absl::StatusOr<Reply> Trainer::Train(TrainSession& session,
                                     std::shared_ptr<const Command> command) {
  RETURN_IF_ERROR(Admit(session));
  const v1::Position& position = std::get<v1::TrainRequest>(*command).position();
  RETURN_IF_ERROR(fence_.Check(position, session.id));
  ASSIGN_OR_RETURN(Reply reply, Execute(command));
  if (std::get<v1::TrainResponse>(reply).has_offset()) {
    const auto store = [this](std::vector<SourceClaim> claims) {
      journal_->Append({.claims = std::move(claims), .done = [](const absl::Status&) {}});
    };
    store(fence_.Claim(position, session.id));
    if (fence_.size() / 2 > state_->limits().sources) store(fence_.Prune(state_->Offsets()));
  }
  return reply;
}

absl::Status Trainer::EndSession(TrainSession& session, Clock::duration doubt) {
  RETURN_IF_ERROR(Admit(session));
  if (state_->warming_up() && state_->Describe().pending_rows() > 0) {
    std::this_thread::sleep_for(doubt);
    RETURN_IF_ERROR(Admit(session));
    v1::TrainRequest flush;
    flush.set_flush(true);
    RETURN_IF_ERROR(Execute(std::make_shared<const Command>(std::move(flush))).status());
  }
  Publish();
  return absl::OkStatus();
}

void Trainer::Publish() {
  if (Health().ok() && published_version_ != state_->version()) Announce({}, true);
}

void Trainer::WhenDurable(Journal::Done done, bool hurry) {
  journal_->Append({.done = [this, done = std::move(done)](const absl::Status& status) {
    done(InModel(status));
  }});
  hurry ? journal_->CommitNow() : journal_->CommitSoon();
}

absl::StatusOr<const ModelState*> Trainer::state() const {
  RETURN_IF_ERROR(Health());
  return state_.get();
}

absl::Status Trainer::Health() const {
  return damage_.ok() ? InModel(journal_->status()) : damage_;
}

absl::Status Trainer::Admit(TrainSession& session) {
  if (session.broken) return absl::CancelledError("the stream has ended");
  if (!session.restorations) session.restorations = restorations_;
  if (session.restorations != restorations_) {
    return absl::AbortedError(absl::StrCat(
        ModelName(id_), " was rolled back or replaced: read its offsets and start a new stream"));
  }
  return Health();
}

absl::Status Trainer::InModel(const absl::Status& status) const {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(ModelName(id_), ": ", status.message())};
}

void Trainer::PublishSoon() {
  if (!Health().ok() || published_version_ == state_->version()) return;
  const double pause = worker_.backlog() == 0 ? kIdlePausePerCost * snapshot_seconds_
                                              : std::max(kLeastBusyPauseSeconds,
                                                         kBusyPausePerCost * snapshot_seconds_);
  const double wait = pause - SecondsSince(published_at_);
  if (wait <= 0) return Publish();

  // A timer is needed only if none rings sooner, or about as soon.
  const Clock::time_point due = SecondsFromNow(wait);
  if (publish_timer_ && *publish_timer_ <= due + std::chrono::milliseconds(1)) return;
  publish_timer_ = due;
  worker_.PostAt(due, [this, due] {
    if (publish_timer_ != due) return;
    publish_timer_.reset();
    PublishSoon();
    journal_->CommitNow();
  });
}

std::shared_ptr<const Snapshot> Trainer::TakeSnapshot() {
  const double start = ThreadSeconds();
  std::shared_ptr<const Snapshot> snapshot = state_->TakeSnapshot();
  // Otherwise the first query of each new snapshot would wait while these are computed.
  if (publication_.TakeInterest() && worker_.backlog() > 0 && snapshot->model != nullptr) {
    snapshot->model->Priors();
  }
  snapshot_seconds_ = ThreadSeconds() - start;
  published_at_ = Clock::now();
  published_version_ = state_->version();
  return snapshot;
}

void Trainer::Announce(Journal::Entry entry, bool with_snapshot) {
  entry.done = [this, description = std::make_shared<const v1::Model>(state_->Describe()),
                snapshot = with_snapshot ? TakeSnapshot() : nullptr](const absl::Status& status) {
    if (status.ok()) publication_.Advance(description, snapshot);
  };
  journal_->Append(std::move(entry));
}

}  // namespace beliefnet::server
