// Restarts, checkpoints, roll backs, pins and imports.

#include "tests/server/hosting/hosting_fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;
using testing::ElementsAre;

TEST_F(HostingTest, TrainRestartTrainEqualsOneRun) {
  for (const TestFamily family : {TestFamily::kNoisyOr, TestFamily::kSbn}) {
    Start(family);
    Train(0, 2);
    Restart();  // In warm-up, from a checkpoint.
    Train(1, 9);
    EXPECT_EQ(events_.Last("model_recovered.replayed_commands"), 0);
    Crash();
    options_.threads = 2;
    Restart();
    Train(4, 15);
    EXPECT_EQ(events_.Last("model_recovered.replayed_commands"), 7);
    EXPECT_TRUE(IsExactlyAt(15));
  }
}

TEST_F(HostingTest, EveryKindOfCommandIsReplayed) {
  Start();
  Train(0, 5);
  v1::UpdateModelRequest change;
  change.mutable_settings()->set_manual_updates(true);
  (*change.mutable_labels())["cause_0"] = "first";
  ASSERT_OK(Model().Execute(change, {}));
  Train(5, 7);
  ASSERT_OK(Model().Execute(v1::UpdateRequest(), {}));
  v1::ApplyStatisticsRequest apply;
  ASSERT_OK(Model().Inspect({}, [&](const ModelState& state) {
    StatisticsSum sum;
    RETURN_IF_ERROR(state.AddRows(TestRows(7), 0, sum));
    ASSIGN_OR_RETURN(*apply.mutable_statistics()->mutable_data(), state.EncodeStatistics(sum));
    return absl::OkStatus();
  }));
  ASSERT_OK(Model().Execute(apply, {}));
  v1::EditGraphRequest edit;
  v1::Edge& edge = *edit.mutable_set()->add_edges();
  edge.set_parent("cause_0");
  edge.set_child("t0w0");
  edge.set_value(0.25);
  ASSERT_OK(Model().Execute(edit, {}));
  Train(8, 9);
  const std::string before = File();
  Crash();
  Restart();
  EXPECT_TRUE(File() == before);
  EXPECT_EQ(events_.Last("model_recovered.replayed_commands"), 12);
}

TEST_F(HostingTest, TheLogReplaysUnderItsOwnLimitsAndThenTheNewOnesHold) {
  Start();
  Train(0, 6);
  Crash();
  options_.limits.batch_rows = kTestBatchRows - 1;
  Restart();
  EXPECT_EQ(BatchesSeen(), 6);
  EXPECT_EQ(Send(NewSession(), TestBatch(6)).get().status().code(), StatusCode::kResourceExhausted);
  Crash();
  options_.limits = {};
  Restart();
  Train(6, 8);
  Crash();
  Restart();
  EXPECT_TRUE(IsExactlyAt(8));
}

TEST_F(HostingTest, TheLogIsBoundedBySize) {
  options_.checkpoints.log_bytes = 5 * TestBatch(0).ByteSizeLong();
  Start();
  Train(0, 100);
  Crash();
  Restart();
  EXPECT_TRUE(IsExactlyAt(100));
  EXPECT_LE(events_.Last("model_recovered.replayed_commands"), 13);
  EXPECT_EQ(Checkpoints().size(), options_.checkpoints.kept);
}

TEST_F(HostingTest, TheLogIsBoundedByReplayTime) {
  options_.checkpoints.replay_seconds = 1e-9;
  Start();
  Train(0, 10);
  Crash();
  Restart();
  EXPECT_TRUE(IsExactlyAt(10));
  EXPECT_LE(events_.Last("model_recovered.replayed_commands"), 2);
}

TEST_F(HostingTest, AnIdleModelIsCheckpointedByAge) {
  options_.checkpoints.seconds = 0.02;
  Start();
  const uint64_t version = Train(0, 4);
  EXPECT_TRUE(Eventually([&] { return Model().Stats().checkpoint_version == version; }));
}

TEST_F(HostingTest, OnlyRequestedCheckpointsDisplaceRequestedOnes) {
  options_.checkpoints = {.replay_seconds = 1e-9, .kept = 2};
  Start();
  // Each request finds an automatic checkpoint of its version.
  const auto train_and_request = [&](uint64_t first, uint64_t end) {
    Train(first, end);
    return Model().CreateCheckpoint({}).value().version();
  };
  const uint64_t first = train_and_request(0, 5);
  const uint64_t second = train_and_request(5, 9);
  Crash();
  options_.limits.batch_rows = kTestBatchRows;  // New limits rewrite the newest checkpoint.
  Restart();
  const uint64_t latest = Train(9, 15);
  Restart();
  EXPECT_THAT(Checkpoints(), ElementsAre(first, second, latest - 1, latest));
  EXPECT_TRUE(Model().Export(first, {}).value().bytes == ExpectedFile(creation_, 5));
  const uint64_t third = train_and_request(15, 16);
  EXPECT_THAT(Checkpoints(), ElementsAre(second, latest, third));
}

TEST_F(HostingTest, ARollBackKeepsThePauseAndTheCheckpoints) {
  options_.checkpoints.kept = 2;
  Start();
  const uint64_t early = Train(0, 5);
  ASSERT_OK(Model().CreateCheckpoint({}));
  v1::UpdateModelRequest change;
  change.mutable_settings()->set_kept_checkpoints(20);
  ASSERT_OK(Model().Execute(change, {}));
  for (uint64_t batch = 5; batch < 10; ++batch) {
    Train(batch, batch + 1);
    ASSERT_OK(Model().CreateCheckpoint({}));
  }
  change.mutable_settings()->set_paused(true);
  ASSERT_OK(Model().Execute(change, {}));
  const auto before = Checkpoints();
  ASSERT_OK(Model().RollBack(early, {}));
  Crash();
  Restart();
  EXPECT_THAT(Checkpoints(), testing::IsSupersetOf(before));
  EXPECT_TRUE(Describe().settings().paused());
}

TEST_F(HostingTest, CountersDoNotFallAtARollBack) {
  Start();
  const uint64_t early = Train(0, 5);
  ASSERT_OK(Model().CreateCheckpoint({}));
  Train(5, 9);
  const uint64_t updates = Model().Stats().updates;
  EXPECT_EQ(updates, Describe().updates());
  ASSERT_OK(Model().RollBack(early, {}));
  Train(5, 6);
  EXPECT_EQ(Model().Stats().updates, updates + 1);
}

TEST_F(HostingTest, ARollBackIsANewVersionWithTheOldOffsetsAndEndsOpenStreams) {
  Start();
  const uint64_t good = Train(0, 5);
  EXPECT_EQ(Model().CreateCheckpoint({}).value().version(), good);
  EXPECT_EQ(Model().CreateCheckpoint({}).value().rows_seen(), 5 * kTestBatchRows);
  const Session open = NewSession();
  const uint64_t bad = Send(open, TestBatch(5)).get().value().version();
  EXPECT_TRUE(FailsWith(Model().RollBack(bad, {}), StatusCode::kNotFound, "no checkpoint"));

  ASSERT_OK(Model().RollBack(good, {}));
  EXPECT_EQ(Model().Read(0, {}).value()->version, bad + 1);
  EXPECT_TRUE(FailsWith(Send(open, TestBatch(6)).get(), StatusCode::kAborted, "rolled back"));
  Crash();
  Restart();
  EXPECT_EQ(Describe().version(), bad + 1);
  EXPECT_EQ(BatchesSeen(), 5);
  EXPECT_EQ(Send(NewSession(), TestBatch(5)).get().value().accepted_rows(), kTestBatchRows);
  EXPECT_TRUE(Model().Export(good, {}).value().bytes == ExpectedFile(creation_, 5));
}

TEST_F(HostingTest, APinHoldsThroughTrainingRetentionAndRestarts) {
  options_.checkpoints.kept = 7;
  Start();
  v1::UpdateModelRequest change;
  change.mutable_settings()->set_kept_checkpoints(1);
  ASSERT_OK(Model().Execute(change, {}));
  const uint64_t pinned = Train(0, 5);
  EXPECT_EQ(Model().Pin(pinned, {}).code(), StatusCode::kNotFound);
  ASSERT_OK(Model().CreateCheckpoint({}));
  ASSERT_OK(Model().Pin(pinned, {}));
  const uint64_t requested = Train(5, 6);
  ASSERT_OK(Model().CreateCheckpoint({}));
  const uint64_t latest = Train(6, 7);
  Restart();
  EXPECT_THAT(Checkpoints(), ElementsAre(pinned, requested, latest));
  EXPECT_EQ(Describe().pinned_version(), pinned);
  EXPECT_EQ(Model().Read(0, {}).value()->version, pinned);
  EXPECT_TRUE(FailsWith(Model().Read(latest, {}), StatusCode::kFailedPrecondition, "pinned"));
  ASSERT_OK(Model().Pin({}, {}));
  EXPECT_EQ(Model().Read(0, {}).value()->version, latest);
}

TEST_F(HostingTest, AnImportCreatesOrReplacesAndABadOneChangesNothing) {
  Start();
  const uint64_t early = Train(0, 5);
  const std::string file = File();
  const uint64_t late = Train(5, 9);
  EXPECT_EQ(registry_->Import("copy", file, false, {}).value().version(), early);
  EXPECT_TRUE(Model("copy").Export({}, {}).value().bytes == file);
  EXPECT_EQ(registry_->Import("m", file, false, {}).status().code(), StatusCode::kAlreadyExists);
  EXPECT_EQ(registry_->Import("m", file.substr(0, 99), true, {}).status().code(),
            StatusCode::kDataLoss);
  EXPECT_TRUE(IsExactlyAt(9));
  EXPECT_EQ(registry_->Import("m", file, true, {}).value().version(), late + 1);
  Crash();
  options_.limits.model_bytes = 100;
  Restart();
  EXPECT_EQ(BatchesSeen(), 5);
  EXPECT_TRUE(FailsWith(registry_->Import("large", file, false, {}), StatusCode::kResourceExhausted,
                        "limit is 100"));
}

TEST_F(HostingTest, AnImportedFileDoesNotPauseTheModelThatItReplaces) {
  Start();
  v1::UpdateModelRequest pause;
  pause.mutable_settings()->set_paused(true);
  pause.mutable_settings()->set_kept_checkpoints(1);
  ASSERT_OK(registry_->Create(TestModel("other"), {}));
  ASSERT_OK(Model("other").Execute(pause, {}));
  ASSERT_OK(registry_->Import("m", Model("other").Export({}, {}).value().bytes, true, {}));
  EXPECT_FALSE(Describe().settings().paused());
  EXPECT_FALSE(Describe().settings().has_kept_checkpoints());
}

TEST_F(HostingTest, WithoutADataDirectoryThereAreNoCheckpoints) {
  options_.data_dir.clear();
  Start();
  EXPECT_TRUE(
      FailsWith(Model().CreateCheckpoint({}), StatusCode::kFailedPrecondition, "data directory"));
  EXPECT_EQ(Model().RollBack(1, {}).code(), StatusCode::kFailedPrecondition);
  EXPECT_EQ(Model().Pin(1, {}).code(), StatusCode::kFailedPrecondition);
  EXPECT_TRUE(Checkpoints().empty());
}

}  // namespace
}  // namespace beliefnet::server
