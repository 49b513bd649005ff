#include <sqlite3.h>
#include <sys/stat.h>

#include <filesystem>
#include <thread>
#include <vector>

#include "core/base/checksum.h"
#include "core/base/random.h"
#include "server/storage/data_directory.h"
#include "server/storage/files.h"
#include "server/storage/model_file.h"
#include "tests/scratch_dir.h"
#include "tests/server/storage/faulty_disk.h"
#include "tests/status_matchers.h"

namespace beliefnet::server {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using testing::ElementsAre;

std::string Noise(size_t size, uint64_t seed) {
  Random random(seed);
  std::vector<uint64_t> words(size / 8 + 1);
  for (uint64_t& word : words) word = random.Bits();
  return {reinterpret_cast<const char*>(words.data()), size};
}

ptrdiff_t EntriesIn(const std::string& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

TEST(ModelFile, HasTheDocumentedLayout) {
  const std::string file = EncodeModelFile("abc");
  EXPECT_EQ(file.substr(0, 23), std::string("\211BLFNT\r\n\1\0\0\0\3\0\0\0\0\0\0\0abc", 23));
  const uint64_t checksum = XXH3_64bits(file.data(), 23);
  EXPECT_EQ(file.substr(23), std::string(reinterpret_cast<const char*>(&checksum), 8));
  EXPECT_EQ(DecodeModelFile(file).value(), "abc");
}

TEST(ModelFile, EveryFlippedBitAndEveryTruncationIsRefused) {
  const std::string file = EncodeModelFile(Noise(100, 1));
  for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
    std::string flipped = file;
    flipped[bit / 8] ^= static_cast<char>(1 << bit % 8);
    EXPECT_TRUE(bit < 64
                    ? FailsWith(DecodeModelFile(flipped), StatusCode::kInvalidArgument, "not a")
                    : FailsWith(DecodeModelFile(flipped), StatusCode::kDataLoss, "damaged"));
  }
  for (size_t size = 1; size < file.size(); ++size) {
    EXPECT_TRUE(FailsWith(DecodeModelFile(file.substr(0, size)), StatusCode::kDataLoss, "trunc"));
  }
  EXPECT_TRUE(FailsWith(DecodeModelFile(""), StatusCode::kDataLoss, "empty"));
  EXPECT_TRUE(FailsWith(DecodeModelFile(file + "\n"), StatusCode::kDataLoss, "damaged"));
}

TEST(ModelFile, ALaterFormatIsNamed) {
  std::string file = EncodeModelFile("abc").substr(0, 23);
  file[8] = 2;
  const uint64_t checksum = Checksum(file);
  file.append(reinterpret_cast<const char*>(&checksum), 8);
  EXPECT_TRUE(FailsWith(DecodeModelFile(file), StatusCode::kFailedPrecondition, "format 2"));
}

TEST(Files, AtomicWriteKeepsLinksAndPermissions) {
  const ScratchDir dir;
  const std::string target = dir.Write("target", "old");
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(target, dir / "link");
  ASSERT_OK(WriteFileAtomically(dir / "link", "new"));
  EXPECT_TRUE(fs::is_symlink(dir / "link"));
  EXPECT_EQ(ReadFile(target).value(), "new");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(EntriesIn(dir.path()), 2);
}

TEST(Files, ErrorsNameThePath) {
  const ScratchDir dir;
  EXPECT_TRUE(FailsWith(ReadFile(dir / "none"), StatusCode::kNotFound, dir / "none"));
  EXPECT_TRUE(FailsWith(WriteFileAtomically(dir / "a/b", ""), StatusCode::kNotFound, dir / "a/b"));
  EXPECT_TRUE(
      FailsWith(WriteFileAtomically(dir.path(), ""), StatusCode::kFailedPrecondition, "regular"));
}

TEST(Files, ConcurrentSavesLeaveAWholeFile) {
  const ScratchDir dir;
  const std::vector<std::string> contents = {Noise(300'000, 1), Noise(200'000, 2)};
  ASSERT_OK(WriteFileAtomically(dir / "model", contents[0]));
  std::vector<std::jthread> writers;
  for (const std::string& mine : contents) {
    writers.emplace_back([&] {
      for (int i = 0; i < 20; ++i) {
        EXPECT_OK(WriteFileAtomically(dir / "model", mine));
        const std::string seen = ReadFile(dir / "model").value();
        EXPECT_TRUE(seen == contents[0] || seen == contents[1]);
      }
    });
  }
}

TEST(DataDirectory, AdmitsOneServerAtATime) {
  const ScratchDir dir;
  ASSERT_OK_AND_ASSIGN(auto first, DataDirectory::Open(dir / "a/data/"));
  EXPECT_EQ(fs::status(dir / "a/data").permissions(), fs::perms::owner_all);
  EXPECT_TRUE(
      FailsWith(DataDirectory::Open(dir / "a/data"), StatusCode::kFailedPrecondition, "in use"));
  first = nullptr;
  EXPECT_OK(DataDirectory::Open(dir / "a/data"));
}

TEST(DataDirectory, IdsNeverBecomePathsAndOtherFilesAreLeftAlone) {
  const ScratchDir dir;
  dir.Write("data/notes.new", "mine");
  dir.Write("data/" + DataDirectory::KeyOf("unfinished") + ".new", "half a store");
  {
    ASSERT_OK_AND_ASSIGN(const auto directory, DataDirectory::Open(dir / "data"));
    ASSERT_OK(directory->Install("../escape", {.version = 1, .bytes = "state"}));
  }
  EXPECT_EQ(EntriesIn(dir.path()), 1);
  ASSERT_OK_AND_ASSIGN(const auto directory, DataDirectory::Open(dir / "data"));
  const std::string key = DataDirectory::KeyOf("../escape");
  EXPECT_THAT(directory->initial_keys(), ElementsAre(key));
  EXPECT_EQ(directory->OpenStore(key).value()->head().model_id, "../escape");
  ASSERT_OK(directory->Remove(key));
  EXPECT_EQ(EntriesIn(dir / "data"), 2);
  EXPECT_TRUE(fs::exists(dir / "data/notes.new"));
}

class StoreTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(ModelStore::Create(path_, "m", {.version = 1, .bytes = "one"}));
    Reopen();
  }

  void Reopen() {
    store_ = nullptr;
    store_ = ModelStore::Open(path_).value();
  }

  absl::Status Append(uint64_t version) {
    const LogRecord record = {version, "command"};
    return store_->Append({&record, 1}, {});
  }

  std::vector<uint64_t> Checkpoints() const {
    std::vector<uint64_t> versions;
    for (const StoredCheckpoint& stored : store_->head().checkpoints) {
      versions.push_back(stored.version);
    }
    return versions;
  }

  absl::StatusOr<std::vector<uint64_t>> Log() {
    std::vector<uint64_t> versions;
    RETURN_IF_ERROR(store_->ReadLog([&](uint64_t version, std::string_view) {
      versions.push_back(version);
      return absl::OkStatus();
    }));
    return versions;
  }

  void Tamper(const char* sql) {
    store_ = nullptr;
    sqlite3* connection = nullptr;
    sqlite3_open(path_.c_str(), &connection);
    EXPECT_EQ(sqlite3_exec(connection, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(connection);
  }

  const ScratchDir dir_;
  const std::string path_ = dir_ / "store";
  FaultyDisk disk_;
  std::unique_ptr<ModelStore> store_;
};

TEST_F(StoreTest, ACheckpointOfManyCommitsTakesThePlaceOfTheLogBeforeIt) {
  for (const uint64_t version : {2, 3, 4}) ASSERT_OK(Append(version));
  const std::string large = Noise((9 << 20) + 5, 3);
  ASSERT_OK(store_->AddCheckpoint({.version = 3, .bytes = large}, 5));
  Reopen();
  EXPECT_TRUE(store_->ReadCheckpoint(3).value() == large);
  EXPECT_EQ(store_->ReadCheckpoint(1).value(), "one");
  EXPECT_THAT(Log().value(), ElementsAre(4));
  EXPECT_TRUE(FailsWith(store_->ReadCheckpoint(2), StatusCode::kNotFound, "version 2"));
}

TEST_F(StoreTest, ACheckpointCutShortLeavesTheEarlierOneAndNoDebris) {
  ASSERT_OK(Append(2));
  disk_.Inject(Fault::kPowerLoss, "store", 560);  // Past the 512 pages of its first commit.
  EXPECT_FALSE(store_->AddCheckpoint({.version = 2, .bytes = Noise(10 << 20, 4)}, 1).ok());
  store_ = nullptr;
  disk_.Heal();
  Reopen();
  EXPECT_THAT(Checkpoints(), ElementsAre(1));
  EXPECT_THAT(Log().value(), ElementsAre(2));
  ASSERT_OK(store_->AddCheckpoint({.version = 2, .bytes = "two"}, 1));
  EXPECT_EQ(store_->ReadCheckpoint(2).value(), "two");
  EXPECT_OK(store_->CheckStructure());
}

TEST_F(StoreTest, RetentionKeepsTheNewestAndThePinnedAndReusesSpace) {
  ASSERT_OK(store_->SetPin(1));
  for (uint64_t version = 2; version <= 30; ++version) {
    ASSERT_OK(store_->AddCheckpoint({.version = version, .bytes = Noise(100'000, version)}, 2));
  }
  Reopen();
  EXPECT_THAT(Checkpoints(), ElementsAre(1, 29, 30));
  EXPECT_EQ(store_->head().pinned_version, 1);
  EXPECT_LT(fs::file_size(path_), 600'000);
}

TEST_F(StoreTest, AfterAFailedSyncEveryWriteFails) {
  disk_.Inject(Fault::kFailedSync, "store");
  EXPECT_TRUE(FailsWith(Append(2), StatusCode::kInternal, "I/O error"));
  disk_.Heal();
  EXPECT_TRUE(FailsWith(Append(2), StatusCode::kInternal, "I/O error"));
  EXPECT_FALSE(store_->SetPin(1).ok());
  Reopen();
  EXPECT_OK(Append(2));
}

TEST_F(StoreTest, AnEmptyAppendReachesTheDisk) {
  disk_.Inject(Fault::kFailedSync, "store");
  EXPECT_FALSE(store_->Append({}, {}).ok());
}

TEST_F(StoreTest, RowsThatAreMissingOrMovedAreNoticed) {
  for (const uint64_t version : {2, 3}) ASSERT_OK(Append(version));
  Tamper("DELETE FROM log WHERE key = 3; DELETE FROM chunks");
  Reopen();
  EXPECT_TRUE(FailsWith(Log(), StatusCode::kDataLoss, "ends at version 2 instead of 3"));
  EXPECT_TRUE(FailsWith(store_->ReadCheckpoint(1), StatusCode::kDataLoss, "missing"));
  Tamper("UPDATE log SET key = 3");
  Reopen();
  EXPECT_TRUE(FailsWith(Log(), StatusCode::kDataLoss, "checksum"));
}

TEST_F(StoreTest, ALaterFormatIsNamed) {
  Tamper("PRAGMA user_version = 2");
  EXPECT_TRUE(FailsWith(ModelStore::Open(path_), StatusCode::kFailedPrecondition, "format 2"));
}

}  // namespace
}  // namespace beliefnet::server
