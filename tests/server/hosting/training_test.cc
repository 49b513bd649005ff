// The queue, acknowledgements, snapshots, sessions and fencing of a hosted model.

#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/server/hosting/hosting_fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;

template <typename Future>
bool IsReady(const Future& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

v1::TrainRequest BatchBy(const std::string& writer, uint64_t index) {
  v1::TrainRequest request = TestBatch(index);
  request.mutable_position()->set_writer(writer);
  return request;
}

TEST_F(HostingTest, TrainingEqualsTheStateMachineWithOrWithoutAStoreOrThreads) {
  for (const TestFamily family : {TestFamily::kNoisyOr, TestFamily::kSbn}) {
    options_ = {.data_dir = dir_ / "data", .threads = 1};
    Start(family);
    Train(0, 20);
    EXPECT_TRUE(IsExactlyAt(20));
    options_ = {.threads = 3};
    Start(family);
    Train(0, 20);
    EXPECT_TRUE(IsExactlyAt(20));
  }
}

TEST_F(HostingTest, NothingIsAcknowledgedOrShownUntilItIsSynced) {
  Start();
  const uint64_t durable = Train(0, 5);
  ASSERT_OK(Model().Read(durable, {}));
  disk_.Inject(Fault::kStall, Key());
  std::vector<Ack> acks = SendRange(NewSession(), 5, 45);
  ASSERT_TRUE(Eventually([&] { return disk_.struck(); }));

  // Learning goes on behind the stalled sync: a call that follows the batches gets its turn.
  std::atomic<uint64_t> learned = 0;
  std::vector<std::future<absl::Status>> looks;
  EXPECT_TRUE(Eventually([&] {
    looks.push_back(std::async(std::launch::async, [&] {
      return Model().Inspect({}, [&](const ModelState& state) {
        learned = state.version();
        return absl::OkStatus();
      });
    }));
    return learned == durable + 40;
  }));
  EXPECT_FALSE(IsReady(acks.front()));
  EXPECT_FALSE(IsReady(looks.front()));
  EXPECT_EQ(Describe().version(), durable);
  EXPECT_EQ(Model().Read(0, {}).value()->version, durable);
  EXPECT_TRUE(FailsWith(Model().Read(durable + 1, {}), StatusCode::kFailedPrecondition, "is at"));

  const uint64_t syncs = disk_.syncs();
  disk_.Heal();
  for (Ack& ack : acks) EXPECT_OK(ack.get());
  EXPECT_LE(disk_.syncs() - syncs, 12) << "forty batches share at most three commits";
}

TEST_F(HostingTest, TheQueueCountsBytesUntilTheyAreDurable) {
  options_.queue_bytes = 10'000;
  Start();
  disk_.Inject(Fault::kStall, Key());
  const Session session = NewSession();
  std::vector<Ack> acks;
  while (Model().has_room()) acks.push_back(Send(session, TestBatch(acks.size())));
  EXPECT_THAT(acks.size(), testing::AllOf(testing::Gt(3), testing::Lt(10)));
  disk_.Heal();
  for (Ack& ack : acks) EXPECT_OK(ack.get());
  EXPECT_EQ(Model().Stats().queued_bytes, 0);
}

TEST_F(HostingTest, ReadersSeeTheirOwnWritesAndVersionsNeverFall) {
  Start(TestFamily::kSbn);
  std::vector<Ack> acks = SendRange(NewSession(), 0, 150);
  std::jthread plain_reader([&](const std::stop_token& stop) {
    for (uint64_t last = 0; !stop.stop_requested(); std::this_thread::yield()) {
      const uint64_t version = Model().Read(0, {}).value()->version;
      EXPECT_GE(version, std::exchange(last, version));
    }
  });
  for (Ack& ack : acks) {
    const uint64_t version = ack.get().value().version();
    EXPECT_GE(Model().Read(version, {}).value()->version, version);
  }
}

TEST_F(HostingTest, PlainReadsCatchUpUnaskedWithoutASnapshotForEachBatch) {
  options_.data_dir.clear();
  Start();
  Train(0, 5);
  // In memory, acknowledgements run on the trainer's thread, so the first can hold it back.
  std::promise<void> all_queued;
  std::set<uint64_t> published;
  const Session session = NewSession();
  for (uint64_t index = 5; index < 205; ++index) {
    Model().Train(session, TestBatch(index), [&, index](const absl::StatusOr<v1::TrainResponse>&) {
      if (index == 5) all_queued.get_future().wait();
      published.insert(Model().Read(0, {}).value()->version);
    });
  }
  all_queued.set_value();
  const uint64_t last = Train(205, 206);
  EXPECT_LT(published.size(), 50);
  EXPECT_TRUE(Eventually([&] { return Model().Read(0, {}).value()->version == last; }));
}

TEST_F(HostingTest, NoBatchIsLearnedAfterOneOfItsStreamFails) {
  Start();
  Train(0, 5);
  const Session session = NewSession();
  v1::TrainRequest malformed = TestBatch(5);
  malformed.mutable_rows()->add_ids("one id for sixteen rows");
  Ack bad = Send(session, malformed);
  Ack later = Send(session, TestBatch(6));
  EXPECT_EQ(bad.get().status().code(), StatusCode::kInvalidArgument);
  EXPECT_FALSE(later.get().ok());
  Crash();
  Restart();
  EXPECT_TRUE(IsExactlyAt(5));
}

TEST_F(HostingTest, ACleanEndIsALoggedFlushAndABrokenOneIsNot) {
  Start();
  const Session broken = NewSession();
  ASSERT_OK(Send(broken, TestBatch(0)).get());
  broken->broken = true;
  EXPECT_FALSE(End(broken).ok());
  EXPECT_EQ(Describe().state(), v1::Model::STATE_WARMING_UP);

  ASSERT_OK(End(NewSession()));
  EXPECT_NE(Model().Read(0, {}).value()->model, nullptr);
  const std::string built = File();
  Crash();
  Restart();
  EXPECT_TRUE(File() == built);
}

TEST_F(HostingTest, ACallCancelledBeforeItsTurnChangesNothing) {
  Start();
  std::promise<void> busy;
  std::promise<void> release;
  const auto blocker = std::async(std::launch::async, [&] {
    return Model().Inspect({}, [&](const ModelState&) {
      busy.set_value();
      release.get_future().wait();
      return absl::OkStatus();
    });
  });
  busy.get_future().wait();
  v1::UpdateModelRequest pause;
  pause.mutable_settings()->set_paused(true);
  EXPECT_EQ(Model().Execute(pause, {.is_cancelled = [] { return true; }}).status().code(),
            StatusCode::kCancelled);
  EXPECT_OK(Model().Read(0, {})) << "readers do not wait for the trainer";
  release.set_value();
  EXPECT_TRUE(IsExactlyAt(0));
}

TEST_F(HostingTest, ASecondWriterFencesTheFirstForGood) {
  Start();
  const Session first = NewSession();
  ASSERT_OK(Send(first, BatchBy("first", 0)).get());
  // Even a batch that is skipped whole takes the source over.
  EXPECT_EQ(Send(NewSession(), BatchBy("second", 0)).get().value().skipped_rows(), kTestBatchRows);
  EXPECT_TRUE(FailsWith(Send(first, BatchBy("first", 1)).get(), StatusCode::kAborted, "\"test\""));
  Crash();
  Restart();
  EXPECT_TRUE(
      FailsWith(Send(NewSession(), BatchBy("first", 1)).get(), StatusCode::kAborted, "taken over"));
  EXPECT_OK(Send(NewSession(), BatchBy("second", 1)).get());
  EXPECT_TRUE(IsExactlyAt(2));
}

TEST_F(HostingTest, AWritersOldStreamCannotFenceItsNewOne) {
  Start();
  const Session old_stream = NewSession();
  const Session new_stream = NewSession();
  ASSERT_OK(Send(new_stream, BatchBy("writer", 0)).get());
  EXPECT_EQ(Send(old_stream, BatchBy("writer", 0)).get().status().code(), StatusCode::kAborted);
  EXPECT_OK(Send(new_stream, BatchBy("writer", 1)).get());
}

TEST_F(HostingTest, StreamsWithoutAWriterFenceEachOther) {
  Start();
  const Session first = NewSession();
  ASSERT_OK(Send(first, TestBatch(0)).get());
  Train(1, 2);
  EXPECT_EQ(Send(first, TestBatch(2)).get().status().code(), StatusCode::kAborted);
}

TEST_F(HostingTest, TheFenceForgetsSourcesWithTheModel) {
  options_.limits.sources = 3;
  Start();
  ASSERT_OK(Send(NewSession(), BatchBy("first", 0)).get());
  ASSERT_OK(Send(NewSession(), BatchBy("second", 1)).get());
  for (int i = 0; i < 30; ++i) {
    v1::TrainRequest request = TestBatch(i);
    request.mutable_position()->set_source(absl::StrCat("auto/", i));
    ASSERT_OK(Send(NewSession(), request).get());
  }
  EXPECT_EQ(Send(NewSession(), BatchBy("first", 2)).get().status().code(), StatusCode::kAborted);
  registry_ = nullptr;
  const auto store = ModelStore::Open(options_.data_dir + "/" + Key() + ".sqlite").value();
  EXPECT_LE(store->ReadClaims().value().size(), 8);
}

TEST_F(HostingTest, DeletionAnswersEveryWaitingBatchAndLeavesNoFile) {
  Start();
  const std::shared_ptr<HostedModel> held = registry_->Find("models/m").value();
  std::vector<Ack> acks = SendRange(NewSession(), 0, 100);
  ASSERT_OK(registry_->Delete("models/m"));
  for (Ack& ack : acks) {
    ASSERT_TRUE(IsReady(ack));
    EXPECT_THAT(ack.get().status().code(), testing::AnyOf(StatusCode::kOk, StatusCode::kNotFound));
  }
  EXPECT_TRUE(FailsWith(held->Read(0, {}), StatusCode::kNotFound, "deleted"));
  EXPECT_TRUE(FailsWith(held->Export({}, {}), StatusCode::kNotFound, "deleted"));
  EXPECT_TRUE(FailsWith(registry_->Find("models/m"), StatusCode::kNotFound, "models/m"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(options_.data_dir), {}), 1);
}

TEST_F(HostingTest, CreationIsRepeatableAndLimited) {
  options_.max_models = 2;
  Start();
  const uint64_t version = Train(0, 1);
  EXPECT_EQ(registry_->Create(creation_, {}).value().version(), version);
  EXPECT_TRUE(FailsWith(registry_->Create(TestModel("m", TestFamily::kSbn), {}),
                        StatusCode::kAlreadyExists, "another spec"));
  for (const std::string& id : std::vector<std::string>{"", "a/b", "é", std::string(129, 'a')}) {
    EXPECT_TRUE(
        FailsWith(registry_->Create(TestModel(id), {}), StatusCode::kInvalidArgument, "id"));
  }
  EXPECT_TRUE(FailsWith(registry_->Find("m"), StatusCode::kInvalidArgument, "models/{id}"));
  ASSERT_OK(registry_->Create(TestModel(".."), {}));
  EXPECT_TRUE(FailsWith(registry_->Create(TestModel("third"), {}), StatusCode::kResourceExhausted,
                        "limit of 2 models"));
  EXPECT_EQ(registry_->Import("third", File(), false, {}).status().code(),
            StatusCode::kResourceExhausted);
}

TEST_F(HostingTest, RacingCreationsDeletionsAndQueriesAgreeWithTheDisk) {
  Start();
  std::vector<std::jthread> clients;
  for (int client = 0; client < 6; ++client) {
    clients.emplace_back([&, client] {
      for (int round = 0; round < 10; ++round) {
        const std::string id = absl::StrCat("shared", (client + round) % 2);
        EXPECT_OK(registry_->Create(TestGraphModel(id), {}));
        const auto expected = testing::AnyOf(StatusCode::kOk, StatusCode::kNotFound);
        EXPECT_THAT(registry_->Read("models/" + id, 0, {}).status().code(), expected);
        if (const auto model = registry_->Find("models/" + id); model.ok()) {
          EXPECT_THAT((*model)->Export({}, {}).status().code(), expected);
        }
        if (round % 3 == 0) {
          EXPECT_THAT(registry_->Delete("models/" + id).code(), expected);
        }
      }
    });
  }
  clients.clear();
  const size_t models = registry_->List().size();
  Restart();
  EXPECT_EQ(registry_->List().size(), models);
}

}  // namespace
}  // namespace beliefnet::server
