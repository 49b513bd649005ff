// 64 clients train, query, create and delete on loopback. BELIEFNET_SOAK_ROUNDS sets the length.

#include <iostream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/base/random.h"
#include "tests/system/system_test_support.h"

namespace beliefnet::server {
namespace {

constexpr int kClients = 64;
constexpr int kPhases = 6;
// For the allocator, however long the run.
constexpr uint64_t kSlackKibibytes = 16 << 10;

// The shared model lives throughout, and meets new tokens and new sources without end.
void Work(const client::Client& client, int number, uint64_t round) {
  const uint64_t index = StreamKey(number, round) >> 20;
  const std::string own = absl::StrCat("own-", number, "-", round);
  switch (number % 4) {
    case 0: {
      client::TrainingStream stream = client.OpenTrainingStream("shared");
      for (int batch = 0; batch < 8; ++batch) ASSERT_OK(stream.Send(TestRows(index + batch)));
      ASSERT_OK(stream.Finish());
      break;
    }
    case 1:
      for (int query = 0; query < 4; ++query) ASSERT_OK(client.Infer("shared", TestRows(index)));
      ASSERT_OK(client.ListModels());
      break;
    case 2:
      ASSERT_OK(client.CreateModel(
          own, TestModel(own, round % 2 == 0 ? TestFamily::kSbn : TestFamily::kNoisyOr).spec()));
      ASSERT_OK(client.Train(own, TestRows(index)));
      ASSERT_OK(client.Evaluate(own, {TestRows(index + 1)}));
      ASSERT_OK(client.DeleteModel(own));
      break;
    default: {
      // It walks away from a stream, and fetches the model.
      ASSERT_OK(client.OpenTrainingStream("shared").Send(TestRows(index)));
      std::ostringstream file;
      ASSERT_OK(client.ExportModel("shared", file));
    }
  }
}

TEST(Soak, MemoryStaysFlat) {
  const int rounds = FromEnvironment("BELIEFNET_SOAK_ROUNDS", 3);
  ServerProcess server;
  ASSERT_OK(server.Start({"--checkpoint-log-bytes", "100KiB", "--max-sources", "200"}));
  ASSERT_OK(ClientOf(server).CreateModel("shared", TestModel("shared").spec()));
  ASSERT_OK(ClientOf(server).Train("shared", TestRows(0)));

  std::vector<uint64_t> kibibytes;
  for (int phase = 0; phase < kPhases; ++phase) {
    std::vector<std::jthread> clients;
    for (int number = 0; number < kClients; ++number) {
      clients.emplace_back([&, number] {
        const client::Client client = ClientOf(server);
        for (int round = 0; round < rounds; ++round) Work(client, number, phase * rounds + round);
      });
    }
    clients.clear();
    kibibytes.push_back(server.ProcessStatus("VmRSS"));
    std::cout << "phase " << phase << ": " << kibibytes.back() << " KiB, "
              << server.ProcessStatus("Threads") << " threads\n";
  }
  // AddressSanitizer holds freed memory back, and finds leaks itself when the server exits.
  if (std::string(BELIEFNET_SANITIZE).empty()) {
    EXPECT_LT(kibibytes.back(), kibibytes[kPhases / 2 - 1] + kSlackKibibytes);
  }
  EXPECT_EQ(ClientOf(server).ListModels().value().size(), 1);
  EXPECT_EQ(server.Terminate(), 0) << server.Log();
}

}  // namespace
}  // namespace beliefnet::server
