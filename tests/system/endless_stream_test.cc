// A durable server learns from a stream whose tokens never run out.

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "tests/system/system_test_support.h"

namespace beliefnet::server {
namespace {

constexpr uint64_t kRows = 10'000'000;
constexpr uint64_t kBatchRows = 10'000;
constexpr uint64_t kTopics = 20;
constexpr uint32_t kVocabulary = 2'000;
constexpr uint64_t kBurstRows = 50;

// Each row has the two words of a topic, a token of its own that never joins the vocabulary, and
// one that lasts for a burst of rows, which fills it. The last batch brings a common new token.
v1::Rows Batch(uint64_t first) {
  v1::Rows rows;
  for (uint64_t row = first; row < first + kBatchRows; ++row) {
    v1::TokenRow& tokens = *rows.mutable_tokens()->add_rows();
    tokens.add_tokens(absl::StrCat("left", row % kTopics));
    tokens.add_tokens(absl::StrCat("right", row % kTopics));
    tokens.add_tokens(absl::StrCat("once", row));
    tokens.add_tokens(absl::StrCat("burst", row / kBurstRows));
    if (row >= kRows - kBatchRows) tokens.add_tokens("latecomer");
  }
  return rows;
}

uint64_t KibibytesIn(const std::string& folder) {
  uint64_t bytes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.is_regular_file()) bytes += file.file_size();
  }
  return bytes >> 10;
}

TEST(EndlessStream, MemoryAndDiskStayFlatOverTenMillionRows) {
  if (!std::string(BELIEFNET_SANITIZE).empty()) GTEST_SKIP() << "sanitizers hold freed memory";
  ServerProcess server;
  ASSERT_OK(server.Start({"--threads", "1", "--checkpoint-log-bytes", "16MiB"}));
  const client::Client client = ClientOf(server);
  v1::ModelSpec spec;
  spec.mutable_features()->set_max_size(kVocabulary);
  ASSERT_OK(client.CreateModel("endless", spec));

  client::TrainingStream stream = client.OpenTrainingStream("endless");
  uint64_t rows = 0;
  const auto train_to = [&](uint64_t end) {
    for (; rows < end; rows += kBatchRows) ASSERT_OK(stream.Send(Batch(rows)));
    ASSERT_OK(stream.Wait());
    std::cout << rows << " rows: peak " << server.ProcessStatus("VmHWM") << " KiB, "
              << KibibytesIn(server.data_dir()) << " KiB on disk\n";
  };
  train_to(4'000'000);
  const uint64_t early_peak = server.ProcessStatus("VmHWM");
  const uint64_t early_disk = KibibytesIn(server.data_dir());
  train_to(kRows);

  // Keeping as little as an 8-byte hash of each later token would add 46 MiB.
  EXPECT_LT(server.ProcessStatus("VmHWM"), early_peak + (32 << 10));
  EXPECT_LT(KibibytesIn(server.data_dir()), early_disk + (32 << 10));
  const v1::Model model = client.GetModel("endless").value();
  EXPECT_EQ(model.rows_seen(), kRows);
  EXPECT_EQ(model.feature_count(), kVocabulary);
  const v1::Rows probe = client::TokenRows({{"left0", "right7", "latecomer"}});
  EXPECT_EQ(client.Infer("endless", probe).value().results(0).unknown_tokens(), 0);
}

}  // namespace
}  // namespace beliefnet::server
