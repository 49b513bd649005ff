#ifndef BELIEFNET_TESTS_SERVER_HOSTING_HOSTING_FIXTURE_H_
#define BELIEFNET_TESTS_SERVER_HOSTING_HOSTING_FIXTURE_H_

#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/hosting/registry.h"
#include "tests/eventually.h"
#include "tests/scratch_dir.h"
#include "tests/server/storage/faulty_disk.h"
#include "tests/server/test_models.h"
#include "tests/status_matchers.h"

namespace beliefnet::server {

// Keeps the whole-number fields of the last event of each kind.
class EventRecorder : public Observer {
 public:
  void OnEvent(Severity, std::string_view event, std::initializer_list<Field> fields) override {
    const std::lock_guard lock(mutex_);
    for (const Field& field : fields) {
      if (const auto* number = std::get_if<uint64_t>(&field.second)) {
        numbers_[std::string(event) + "." + std::string(field.first)] = *number;
      }
    }
  }

  uint64_t Last(const std::string& event_dot_field) const {
    const std::lock_guard lock(mutex_);
    return numbers_.at(event_dot_field);
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, uint64_t> numbers_;
};

// A registry on a faulty disk, with the model "m".
class HostingTest : public testing::Test {
 protected:
  using Session = std::shared_ptr<TrainSession>;
  using Ack = std::future<absl::StatusOr<v1::TrainResponse>>;

  static Session NewSession() { return std::make_shared<TrainSession>(); }
  static std::string Key(const std::string& id = "m") { return DataDirectory::KeyOf(id); }

  void TearDown() override { disk_.Heal(); }

  // Starts on an empty data directory.
  void Start(TestFamily family = TestFamily::kNoisyOr) {
    registry_ = nullptr;
    std::filesystem::remove_all(options_.data_dir);
    Restart();
    creation_ = TestModel("m", family);
    ASSERT_OK(registry_->Create(creation_, {}));
  }

  void Restart() {
    registry_ = nullptr;
    registry_ = Registry::Open(options_, events_).value();
  }

  // Stops without a last checkpoint or any other write.
  void Crash() {
    ASSERT_TRUE(Eventually([&] { return registry_->settled(); }));
    disk_.Inject(Fault::kPowerLoss, "");
    registry_ = nullptr;
    disk_.Heal();
  }

  HostedModel& Model(const std::string& id = "m") {
    return *registry_->Find("models/" + id).value();
  }

  Ack Send(const Session& session, v1::TrainRequest request, const std::string& id = "m") {
    auto ack = std::make_shared<std::promise<absl::StatusOr<v1::TrainResponse>>>();
    Ack future = ack->get_future();
    Model(id).Train(session, std::move(request),
                    [ack](absl::StatusOr<v1::TrainResponse> reply) { ack->set_value(reply); });
    return future;
  }

  // Sends batches `first` to `end` - 1 without waiting.
  std::vector<Ack> SendRange(const Session& session, uint64_t first, uint64_t end) {
    std::vector<Ack> acks;
    for (; first < end; ++first) acks.push_back(Send(session, TestBatch(first)));
    return acks;
  }

  // Returns the version after the last batch.
  uint64_t Train(uint64_t first, uint64_t end) {
    uint64_t version = 0;
    for (Ack& ack : SendRange(NewSession(), first, end)) version = ack.get().value().version();
    return version;
  }

  absl::Status End(const Session& session) {
    auto ended = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> future = ended->get_future();
    Model().EndSession(session, {},
                       [ended](const absl::Status& status) { ended->set_value(status); });
    return future.get();
  }

  v1::Model Describe(const std::string& id = "m") { return Model(id).Describe({}).value(); }
  uint64_t BatchesSeen() { return Describe().rows_seen() / kTestBatchRows; }
  std::string File() { return Model().Export({}, {}).value().bytes; }
  bool IsExactlyAt(uint64_t batches) { return File() == ExpectedFile(creation_, batches); }

  std::vector<uint64_t> Checkpoints() {
    const std::vector<v1::Checkpoint> checkpoints = Model().ListCheckpoints({}).value();
    std::vector<uint64_t> versions;
    for (const v1::Checkpoint& checkpoint : checkpoints) versions.push_back(checkpoint.version());
    return versions;
  }

  const ScratchDir dir_;
  FaultyDisk disk_;
  EventRecorder events_;
  HostingOptions options_ = {.data_dir = dir_ / "data", .threads = 1, .retry_seconds = 1e6};
  v1::CreateModelRequest creation_;
  std::unique_ptr<Registry> registry_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_TESTS_SERVER_HOSTING_HOSTING_FIXTURE_H_
