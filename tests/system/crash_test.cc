// kill -9 under a live client. BELIEFNET_KILL_ROUNDS sets the number of rounds.

#include <atomic>
#include <iostream>
#include <thread>

#include "core/base/random.h"
#include "tests/system/system_test_support.h"

namespace beliefnet::server {
namespace {

constexpr uint64_t kBatches = 200;
constexpr int kKillsInARound = 2;

struct Tally {
  int kills_in_mid_stream = 0;
  uint64_t replayed_commands = 0;
  uint64_t resent_rows = 0;
};

void RunRound(int round, Tally& tally) {
  Random random(StreamKey(2, round));
  const v1::CreateModelRequest creation =
      TestModel("m", round % 2 == 0 ? TestFamily::kNoisyOr : TestFamily::kSbn);
  // Checkpoints are frequent, so that kills land in them, and each life has its own thread count.
  const auto flags = [&] {
    return std::vector<std::string>{"--checkpoint-log-bytes",
                                    std::to_string(2000 + random.Below(30'000)), "--threads",
                                    std::to_string(1 + random.Below(3))};
  };
  ServerProcess server;
  ASSERT_OK(server.Start(flags()));
  const client::Client client = ClientOf(server);
  ASSERT_OK(client.CreateModel("m", creation.spec()));

  std::atomic<uint64_t> acknowledged = 0;
  // The sender stays within reach of the next kill, however the two threads are scheduled.
  std::atomic<uint64_t> allowed = 0;
  client::TrainingStream stream = client.OpenTrainingStream(
      "m", {.source = "test",
            .window_batches = 1 + random.Below(32),
            .on_acknowledged = [&](const v1::TrainResponse&, uint64_t) { ++acknowledged; }});
  std::jthread sender([&] {
    for (uint64_t index = 0; index < kBatches; ++index) {
      ASSERT_TRUE(Eventually([&] { return index < allowed; }));
      ASSERT_OK(stream.Send(TestRows(index)));
    }
  });

  for (int kill = 0; kill < kKillsInARound; ++kill) {
    const uint64_t target = allowed + (random.Bernoulli(0.2) ? 0 : random.Below(30));
    allowed += kBatches / (kKillsInARound + 1);
    while (acknowledged < target && !testing::Test::HasFailure()) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random.Below(3000)));
    server.Kill();
    tally.kills_in_mid_stream += acknowledged < allowed;
    if (random.Bernoulli(0.25)) {  // And again, about when it recovers.
      ASSERT_OK(server.Start(flags(), "listening"));
      server.Kill();
    }
    ASSERT_OK(server.Start(flags()));
    tally.replayed_commands += server.Logged("model_recovered", "replayed_commands");
  }
  allowed = kBatches;
  sender.join();
  ASSERT_OK_AND_ASSIGN(const client::TrainingSummary summary, stream.Finish());
  EXPECT_EQ(summary.accepted_rows + summary.skipped_rows, kBatches * kTestBatchRows);
  tally.resent_rows += summary.skipped_rows;
  EXPECT_TRUE(ExportedFile(client, "m") == ExpectedFile(creation, kBatches));
}

TEST(Crash, EveryRoundEndsWithTheModelOfAnUninterruptedRun) {
  const int rounds = FromEnvironment("BELIEFNET_KILL_ROUNDS", 6);
  Tally tally;
  for (int round = 0; round < rounds && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    RunRound(round, tally);
  }
  std::cout << rounds << " rounds: " << tally.kills_in_mid_stream
            << " kills with batches unacknowledged, " << tally.replayed_commands
            << " commands replayed, " << tally.resent_rows << " durable rows sent again\n";
  EXPECT_GT(tally.kills_in_mid_stream, 0);
  EXPECT_GT(tally.replayed_commands, 0);
}

}  // namespace
}  // namespace beliefnet::server
