// The binary: its flags, signals, log, metrics and limits.

#include <arpa/inet.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/system/system_test_support.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;
using testing::HasSubstr;
using testing::Not;

std::string Scrape(const ServerProcess& server) {
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = {.sin_family = AF_INET};
  address.sin_port = htons(server.Logged("metrics_listening", "port"));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const std::string request = "GET /metrics HTTP/1.0\r\n\r\n";
  std::string page;
  if (connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
      write(connection, request.data(), request.size()) > 0) {
    char buffer[4096];
    for (ssize_t size = 0; (size = read(connection, buffer, sizeof buffer)) > 0;) {
      page.append(buffer, size);
    }
  }
  close(connection);
  return page;
}

int CheckHealthOf(const std::string& address) {
  return WEXITSTATUS(
      std::system(absl::StrCat("'", ServerBinary(), "' --check-health ", address).c_str()));
}

TEST(Lifecycle, BadFlagsAreNamed) {
  const auto start = [](std::vector<std::string> flags) {
    return ServerProcess().Start(std::move(flags));
  };
  EXPECT_TRUE(FailsWith(start({"--data-dir", ""}), StatusCode::kAborted, "One of --data-dir"));
  EXPECT_TRUE(
      FailsWith(start({"--threads", "-1"}), StatusCode::kAborted, "exit code 2: --threads"));
  EXPECT_TRUE(FailsWith(start({"--max-message-bytes", "3GiB"}), StatusCode::kAborted, "--max-mes"));
  EXPECT_TRUE(FailsWith(start({"--drain-seconds", "nan"}), StatusCode::kAborted, "--drain-sec"));
  EXPECT_TRUE(
      FailsWith(start({"--follow-seconds", "2"}), StatusCode::kAborted, "requires --follow"));
  // No port can be this, so nothing would be exposed even if the guards failed.
  EXPECT_TRUE(FailsWith(start({"--listen", "0.0.0.0:none"}), StatusCode::kAborted, "--insecure"));
  EXPECT_TRUE(FailsWith(start({"--metrics-listen", "0.0.0.0:none"}), StatusCode::kAborted,
                        "--public-metrics"));
}

TEST(Lifecycle, SigtermUnderLoadExitsZeroAndTheClientResumes) {
  ServerProcess server;
  ASSERT_OK(server.Start());
  const client::Client client = ClientOf(server);
  ASSERT_OK(client.CreateModel("m", TestModel("m").spec()));
  client::TrainingStream stream = client.OpenTrainingStream("m", {.source = "test"});
  for (uint64_t index = 0; index < 100; ++index) {
    ASSERT_OK(stream.Send(TestRows(index)));
    if (index != 50) continue;
    EXPECT_EQ(server.Terminate(), 0) << server.Log();
    ASSERT_OK(server.Start());
    EXPECT_GT(server.Logged("model_recovered", "version"), 10);
    EXPECT_EQ(server.Logged("model_recovered", "replayed_commands"), 0);
  }
  ASSERT_OK(stream.Finish());
  EXPECT_TRUE(ExportedFile(client, "m") == ExpectedFile(TestModel("m"), 100));
}

TEST(Lifecycle, SigtermReachesPid1) {
  if (std::system("unshare --map-root-user --pid --fork --mount-proc true") != 0) {
    GTEST_SKIP() << "this machine does not allow a PID namespace";
  }
  ServerProcess launcher;
  ASSERT_OK(launcher.Start(
      {}, "ready",
      {"unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--kill-child"}));
  pid_t server = 0;
  std::ifstream(absl::StrCat("/proc/", launcher.pid(), "/task/", launcher.pid(), "/children")) >>
      server;
  if (server == 0) GTEST_SKIP() << "this kernel does not list a process's children";
  std::ostringstream status;
  status << std::ifstream(absl::StrCat("/proc/", server, "/status")).rdbuf();
  ASSERT_THAT(status.str(), HasSubstr(absl::StrCat("NSpid:\t", server, "\t1\n")));
  kill(server, SIGTERM);
  EXPECT_EQ(launcher.Wait(), 0) << launcher.Log();
}

TEST(Lifecycle, TheBinaryChecksHealth) {
  const ScratchDir dir;
  const std::string socket = "unix:" + dir / "socket";
  ServerProcess server;
  ASSERT_OK(server.Start({"--listen", socket}));
  EXPECT_EQ(CheckHealthOf(socket), 0);
  EXPECT_EQ(server.Terminate(), 0);
  EXPECT_EQ(CheckHealthOf(socket), 1);
}

TEST(Lifecycle, MetricsFollowTheModelsAndTheLogHoldsNoRowsOrSecrets) {
  const ScratchDir dir;
  ServerProcess server;
  ASSERT_OK(server.Start(
      {"--metrics-listen", "127.0.0.1:0", "--write-tokens", dir.Write("tokens", "hunter2")},
      "metrics_listening"));
  const auto client = client::Client::Connect(server.address(), {.token = "hunter2"}).value();
  EXPECT_FALSE(client::Client::Connect(server.address(), {.token = "hunter3"})->ListModels().ok());
  ASSERT_OK(client.CreateModel("m", TestModel("m").spec()));
  EXPECT_THAT(Scrape(server), Not(HasSubstr("beliefnet_training_score{")));
  ASSERT_OK(client.Train("m", TestRows(0)));
  ASSERT_OK(client.Train("m", client::EvidenceRow({"t0w-confidential"})));
  ASSERT_OK(client.CreateCheckpoint("m"));

  const std::string page = Scrape(server);
  for (const char* line :
       {"beliefnet_ready 1", R"(beliefnet_rows_accepted_total{model="m"} 16)",
        R"(beliefnet_rows_rejected_total{model="m"} 1)", R"(beliefnet_training_score{model="m"} -)",
        R"(beliefnet_checkpoint_age_seconds{model="m"} 0)",
        R"(beliefnet_calls_total{code="UNAUTHENTICATED",method="ListModels"} 1)",
        R"(beliefnet_call_seconds_count{method="Train"} 2)"}) {
    EXPECT_THAT(page, HasSubstr(line));
  }
  ASSERT_OK(client.DeleteModel("m"));
  EXPECT_THAT(Scrape(server), Not(HasSubstr("model=")));

  EXPECT_EQ(server.Terminate(), 0);
  const std::string log = server.Log();
  EXPECT_THAT(log, Not(testing::AnyOf(HasSubstr("hunter"), HasSubstr("t0w"))));
  std::vector<std::string> events;
  for (const auto line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    events.push_back(nlohmann::json::parse(line).at("event"));
  }
  EXPECT_THAT(events, testing::IsSupersetOf({"listening", "ready", "model_created",
                                             "checkpoint_written", "model_deleted", "stopped"}));
}

TEST(Lifecycle, AFileThatCannotGrowGivesAnErrorAndLosesNothing) {
  ServerProcess server;
  ASSERT_OK(server.Start());
  const client::Client client = ClientOf(server);
  ASSERT_OK(client.CreateModel("m", TestModel("m").spec()));
  const rlimit limit = {200'000, 200'000};
  ASSERT_EQ(prlimit(server.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  client::TrainingStream stream = client.OpenTrainingStream("m", {.source = "test"});
  for (uint64_t index = 0; index < 5000 && stream.Send(TestRows(index)).ok();) ++index;
  EXPECT_TRUE(FailsWith(stream.Finish(), StatusCode::kInternal, "models/m: the store failed"));
  EXPECT_OK(client.Infer("m", TestRows(0)));
  server.Kill();
  ASSERT_OK(server.Start());
  const std::string file = ExportedFile(client, "m");
  const uint64_t rows = client.GetModel("m").value().rows_seen();
  EXPECT_GE(rows, stream.summary().accepted_rows);
  EXPECT_TRUE(file == ExpectedFile(TestModel("m"), rows / kTestBatchRows));
}

// With gRPC's own default settings, which refuse a response of more than 4 MiB.
TEST(Lifecycle, DefaultClientsMove100Megabytes) {
  ServerProcess server;
  ASSERT_OK(server.Start({"--threads", "1"}));
  const client::Client client(
      grpc::CreateChannel(server.address(), grpc::InsecureChannelCredentials()));
  // Rows that wait in warm-up make a large model without the cost of learning.
  v1::ModelSpec spec;
  spec.mutable_features()->set_count(10'000);
  spec.set_warm_up_rows(1'000'000);
  ASSERT_OK(client.CreateModel("large", spec));
  std::vector<uint32_t> ids(10'000);
  std::iota(ids.begin(), ids.end(), 0);
  v1::Rows rows;
  client::AddSparseRow(ids, std::vector<float>(ids.size(), 2), rows);
  client::TrainingStream stream = client.OpenTrainingStream("large");
  for (size_t sent = 0; sent < 101'000'000; sent += rows.ByteSizeLong()) {
    ASSERT_OK(stream.Send(rows));
  }
  ASSERT_OK(stream.Wait());

  const std::string file = ExportedFile(client, "large");
  EXPECT_GT(file.size(), 100'000'000);
  std::istringstream upload(file);
  ASSERT_OK(client.ImportModel("copy", upload));
  server.Kill();
  ASSERT_OK(server.Start());
  EXPECT_TRUE(ExportedFile(client, "copy") == file);
  EXPECT_TRUE(ExportedFile(client, "large") == file);
}

}  // namespace
}  // namespace beliefnet::server
