// A disk that fills, fails, loses power or rots under a hosted model.

#include <fstream>

#include "core/base/random.h"
#include "server/storage/files.h"
#include "tests/server/hosting/hosting_fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;
using testing::HasSubstr;

class FaultTest : public HostingTest {
 protected:
  static constexpr uint64_t kBatches = 14;

  std::string StorePath() const { return options_.data_dir + "/" + Key() + ".sqlite"; }
  void Overwrite(const std::string& bytes) const {
    std::ofstream(StorePath(), std::ios::binary) << bytes;
  }

  // Sends two batches at a time until one fails, and returns how many were acknowledged.
  uint64_t TrainUntilFailure(uint64_t first) {
    const Session session = NewSession();
    for (uint64_t done = first; done < kBatches;) {
      for (Ack& ack : SendRange(session, done, done + 2)) {
        if (!ack.get().ok()) return done;
        ++done;
      }
    }
    return kBatches;
  }

  // Leaves "m" stopped with checkpoints after 0 and 4 batches and a log of 6 more, beside "other".
  std::string PrepareStore() {
    Start();
    EXPECT_OK(registry_->Create(TestGraphModel("other"), {}));
    Train(0, 4);
    EXPECT_OK(Model().CreateCheckpoint({}));
    Train(4, 10);
    Crash();
    return ReadFile(StorePath()).value();
  }

  // Restarts on a damaged store. Returns whether the damage mattered and was reported.
  bool IsExactOrFailed(const std::string& store, const std::string& expected) {
    registry_ = nullptr;
    Overwrite(store);
    Restart();
    EXPECT_OK(registry_->Read("models/other", 0, {}));
    const v1::Model model = Describe();
    if (model.state() != v1::Model::STATE_FAILED) {
      EXPECT_TRUE(File() == expected);
      return false;
    }
    EXPECT_THAT(model.error(), HasSubstr("the store"));
    if (const auto served = Model().Read(0, {}); served.ok()) {
      // One byte of SQLite's header makes the file read-only, with the model intact.
      EXPECT_TRUE(Model().Export((*served)->version, {}).value().bytes == expected);
    }
    EXPECT_FALSE(Model().Export({}, {}).ok());
    EXPECT_FALSE(Send(NewSession(), TestBatch(10)).get().ok());
    registry_ = nullptr;
    EXPECT_TRUE(ReadFile(StorePath()).value() == store) << "a damaged store is left as it is";
    return true;
  }
};

class WriteFaultTest : public FaultTest, public testing::WithParamInterface<Fault> {};

TEST_P(WriteFaultTest, AtAnyMomentLosesNothingAcknowledged) {
  options_.checkpoints.log_bytes = 3 * TestBatch(0).ByteSizeLong();
  options_.checkpoints.kept = 2;
  const std::string start = ExpectedFile(TestModel("m"), 4);
  std::vector<std::string> expected(kBatches + 1);
  int failures = 0;
  for (uint64_t after = 0; after < 130; after += GetParam() == Fault::kPowerLoss ? 1 : 5) {
    SCOPED_TRACE(after);
    Start();
    ASSERT_OK(registry_->Delete("models/m"));
    ASSERT_OK(registry_->Import("m", start, false, {}));
    disk_.Inject(GetParam(), Key(), after);
    const uint64_t acknowledged = TrainUntilFailure(4);
    failures += acknowledged < kBatches;
    registry_ = nullptr;
    disk_.Heal();
    Restart();
    const uint64_t recovered = BatchesSeen();
    ASSERT_GE(recovered, acknowledged);
    if (expected[recovered].empty()) expected[recovered] = ExpectedFile(creation_, recovered);
    ASSERT_TRUE(File() == expected[recovered]);
  }
  EXPECT_GE(failures, 10);
}

INSTANTIATE_TEST_SUITE_P(Faults, WriteFaultTest,
                         testing::Values(Fault::kPowerLoss, Fault::kDiskFull, Fault::kFailedSync));

TEST_F(FaultTest, OnAFullDiskQueriesAndOtherModelsGoOnAndTrainingResumesByItself) {
  options_.retry_seconds = 0.01;
  Start();
  ASSERT_OK(registry_->Create(TestModel("other"), {}));
  const uint64_t durable = Train(0, 5);
  ASSERT_OK(Model().Read(durable, {}));
  disk_.Inject(Fault::kDiskFull, Key());
  EXPECT_TRUE(FailsWith(Send(NewSession(), TestBatch(5)).get(), StatusCode::kResourceExhausted,
                        "models/m: the store cannot be written: the disk is full"));
  EXPECT_TRUE(Eventually([&] { return Describe().state() == v1::Model::STATE_FAILED; }));
  EXPECT_EQ(Model().Read(0, {}).value()->version, durable);
  EXPECT_OK(Send(NewSession(), TestBatch(0), "other").get());

  disk_.Heal();
  ASSERT_TRUE(Eventually([&] { return Send(NewSession(), TestBatch(5)).get().ok(); }));
  EXPECT_EQ(Describe().state(), v1::Model::STATE_READY);
  EXPECT_TRUE(IsExactlyAt(6));
}

TEST_F(FaultTest, AServerThatStartsOnAFullDiskAnswersQueries) {
  PrepareStore();
  disk_.Inject(Fault::kDiskFull, "");
  Restart();
  EXPECT_NE(Model().Read(0, {}).value()->model, nullptr);
  EXPECT_THAT(Describe().error(), HasSubstr("the disk is full"));
  EXPECT_TRUE(Model().Export(Checkpoints().back(), {}).value().bytes ==
              ExpectedFile(creation_, 10));
  EXPECT_OK(registry_->Delete("models/m"));
}

TEST_F(FaultTest, AFailedCreationOrRollBackChangesNothing) {
  Start();
  Train(0, 5);
  disk_.Inject(Fault::kDiskFull, "");
  EXPECT_EQ(registry_->Create(TestModel("new"), {}).status().code(),
            StatusCode::kResourceExhausted);
  EXPECT_EQ(Model().RollBack(Checkpoints().front(), {}).code(), StatusCode::kResourceExhausted);
  registry_ = nullptr;
  disk_.Heal();
  Restart();
  EXPECT_EQ(registry_->List().size(), 1);
  EXPECT_TRUE(IsExactlyAt(5));
}

TEST_F(FaultTest, AFlippedBitIsHarmlessOrReported) {
  const std::string store = PrepareStore();
  const std::string expected = ExpectedFile(creation_, 10);
  // Most of a small store is empty space, so the flips go to bytes that are in use and to headers.
  std::vector<size_t> places;
  for (size_t i = 0; i < store.size(); ++i) {
    if (i % 16384 < 16 || i < 120) places.insert(places.end(), 20, i);
    if (store[i] != 0) places.push_back(i);
  }
  Random random(5);
  int reported = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string flipped = store;
    const size_t place = places[random.Below(places.size())];
    SCOPED_TRACE(place);
    flipped[place] ^= static_cast<char>(1 << random.Below(8));
    reported += IsExactOrFailed(flipped, expected);
  }
  EXPECT_GT(reported, 50);
}

TEST_F(FaultTest, ATruncatedStoreIsReported) {
  const std::string store = PrepareStore();
  const std::string expected = ExpectedFile(creation_, 10);
  int reported = 0;
  for (size_t size = 0; size < store.size(); size += 4096) {
    SCOPED_TRACE(size);
    reported += IsExactOrFailed(store.substr(0, size), expected);
  }
  EXPECT_GT(reported, 15);
}

TEST_F(FaultTest, ARollBackRescuesAllThatPrecedesTheDamage) {
  std::string store = PrepareStore();
  store[store.find(TestRows(7).SerializeAsString()) + 9] ^= 1;
  Overwrite(store);
  Restart();
  const v1::Model damaged = Describe();
  ASSERT_THAT(damaged.error(), HasSubstr("checksum"));
  const uint64_t intact = Checkpoints().back();
  EXPECT_TRUE(Model().Export(intact, {}).value().bytes == ExpectedFile(creation_, 7));
  ASSERT_OK(Model().RollBack(intact, {}));
  EXPECT_EQ(Describe().version(), damaged.version() + 1);
  EXPECT_EQ(BatchesSeen(), 7);
  Train(0, 12);
  Restart();
  EXPECT_EQ(BatchesSeen(), 12);
  EXPECT_TRUE(ReadFile(options_.data_dir + "/" + Key() + ".damaged").value() == store);
}

TEST_F(FaultTest, AStoreWithoutANameIsListedAndCanBeReplacedOrDeleted) {
  PrepareStore();
  const std::string file = ExpectedFile(creation_, 10);
  Overwrite("not a database at all");
  Restart();
  EXPECT_EQ(Describe().name(), "models/damaged-" + Key());
  EXPECT_EQ(registry_->Create(creation_, {}).status().code(), StatusCode::kDataLoss);
  ASSERT_OK(registry_->Import("m", file, true, {}));
  EXPECT_EQ(registry_->List().size(), 2);
  EXPECT_TRUE(File() == file);

  registry_ = nullptr;
  Overwrite("");
  Restart();
  ASSERT_OK(registry_->Delete("models/damaged-" + Key()));
  Restart();
  EXPECT_EQ(registry_->List().size(), 1);
}

}  // namespace
}  // namespace beliefnet::server
