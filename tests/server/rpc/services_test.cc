// Each call end to end, and the limits that the transport adds.

#include "absl/strings/str_cat.h"
#include "beliefnet/v1/model_service.grpc.pb.h"
#include "server/rpc/address.h"
#include "server/rpc/health_check.h"
#include "tests/server/rpc/rpc_fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;

TEST_F(RpcTest, EveryQueryNamesTheVersionThatItWasAskedFor) {
  Start();
  Create(TestModel("m"));
  const client::Client client = Client();
  EXPECT_TRUE(FailsWith(client.Infer("m", TestRows(0)), StatusCode::kFailedPrecondition, "warm"));
  const uint64_t version = Train("m", 0, 20);
  EXPECT_TRUE(File("m") == ExpectedFile(TestModel("m"), 20));

  ASSERT_OK_AND_ASSIGN(const auto inferred, client.Infer("m", TestRows(99), {}, version));
  EXPECT_EQ(inferred.version(), version);
  EXPECT_EQ(inferred.results_size(), kTestBatchRows);
  ASSERT_OK_AND_ASSIGN(const auto scored, client.Evaluate("m", {TestRows(99)}, {}, version));
  EXPECT_EQ(scored.version(), version);
  EXPECT_LT(scored.total().log_likelihood(), 0);
  EXPECT_EQ(client.DescribeCauses("m", 3, version).value().version(), version);
  EXPECT_EQ(client.FindNeighbours("m", "t0w0", 2, version).value().version(), version);
  EXPECT_EQ(client.GetOffsets("m").value().offsets().at("test"), 20 * kTestBatchRows - 1);
  EXPECT_EQ(client.ExportGraph("m", version).value().edges_size(),
            client.GetModel("m").value().edge_count());

  v1::SampleRequest sample;
  sample.set_model("m");
  sample.set_rows(5);
  int sampled = 0;
  EXPECT_OK(client.Sample(sample, [&](const v1::SampleResponse& part) {
    sampled += part.rows_size();
    return absl::OkStatus();
  }));
  EXPECT_EQ(sampled, 5);

  v1::TokenizeRequest tokenize;
  tokenize.add_texts("Disks FULL");
  EXPECT_EQ(client.Tokenize(tokenize).value().rows(0).tokens(1), "full");
  tokenize.set_model("m");
  EXPECT_EQ(client.Tokenize(tokenize).value().version(), version);

  EXPECT_TRUE(FailsWith(client.Infer("m", TestRows(0), {}, version + 1),
                        StatusCode::kFailedPrecondition, "min_version"));
  EXPECT_TRUE(FailsWith(client.Infer("none", TestRows(0)), StatusCode::kNotFound, "models/none"));
}

TEST_F(RpcTest, HistoryCallsAnswerWithTheChangedModel) {
  Start();
  Create(TestModel("m"));
  const client::Client client = Client();
  const uint64_t early = Train("m", 0, 5);
  EXPECT_EQ(client.CreateCheckpoint("m").value().version(), early);
  EXPECT_EQ(client.ListCheckpoints("m").value().back().version(), early);
  EXPECT_EQ(client.PinModel("m", early).value().pinned_version(), early);
  const uint64_t late = Train("m", 5, 8);
  EXPECT_EQ(client.Infer("m", TestRows(0)).value().version(), early);
  EXPECT_FALSE(client.PinModel("m", std::nullopt).value().has_pinned_version());
  EXPECT_EQ(client.RollBackModel("m", early).value().version(), late + 1);

  v1::Settings pause;
  pause.set_paused(true);
  EXPECT_TRUE(client.UpdateModel("m", pause).value().settings().paused());
  EXPECT_TRUE(FailsWith(client.Train("m", TestRows(0)), StatusCode::kFailedPrecondition, "paused"));
  std::istringstream file(File("m"));
  EXPECT_EQ(client.ImportModel("copy", file).value().rows_seen(), 5 * kTestBatchRows);
  EXPECT_OK(client.DeleteModel("m"));
  EXPECT_EQ(client.ListModels().value().size(), 1);
}

TEST_F(RpcTest, StatisticsAddUpAndApplyOnce) {
  Start();
  Create(TestModel("m"));
  const client::Client client = Client();
  const uint64_t version = Train("m", 0, 5);
  const auto once = [](uint64_t index) {
    return [rows = std::optional(TestRows(index))]() mutable { return std::exchange(rows, {}); };
  };
  ASSERT_OK_AND_ASSIGN(const auto part, client.ComputeStatistics("m", version, once(5)));
  ASSERT_OK_AND_ASSIGN(
      const auto sum, client.ComputeStatistics("m", version, once(6), kTestBatchRows, {part.data}));
  EXPECT_EQ(sum.rows, 2 * kTestBatchRows);
  EXPECT_EQ(client.ApplyStatistics("m", sum.data).value().version(), version + 1);
  EXPECT_EQ(client.ApplyStatistics("m", sum.data).status().code(), StatusCode::kAborted);
  EXPECT_TRUE(
      FailsWith(client.ComputeStatistics("m", version, once(5)), StatusCode::kAborted, "version"));
  EXPECT_EQ(client.Update("m").value().rows(), 0);
}

TEST_F(RpcTest, ModelsAreListedInPages) {
  options_.hosting.data_dir.clear();
  Start();
  for (const char* id : {"c", "a", "d", "b"}) Create(TestModel(id));
  v1::ListModelsRequest request;
  request.set_page_size(2);
  std::string pages;
  do {
    grpc::ClientContext context;
    v1::ListModelsResponse page;
    ASSERT_TRUE(v1::ModelService::NewStub(channel_)->ListModels(&context, request, &page).ok());
    for (const v1::Model& model : page.models()) pages += model.name().back();
    pages += '|';
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(pages, "ab|cd|");
}

TEST_F(RpcTest, AnUploadThatBreaksOrEndsInAMalformedPartCreatesNothing) {
  Start();
  const auto stub = v1::ModelService::NewStub(channel_);
  for (int round = 0; round < 40; ++round) {
    grpc::ClientContext context;
    v1::CreateModelInPartsResponse response;
    const auto writer = stub->CreateModelInParts(&context, &response);
    v1::CreateModelInPartsRequest request;
    *request.mutable_part() = TestGraphModel("half");
    ASSERT_TRUE(writer->Write(request));
    ASSERT_TRUE(Eventually([&] { return server_->calls_in_progress() == 1; }));
    if (round == 0) {
      request.mutable_part()->set_model_id("\xff");
      writer->WriteLast(request, {});
      EXPECT_TRUE(FailsWith(FromGrpc(writer->Finish()), StatusCode::kInvalidArgument, "UTF-8"));
    } else {
      context.TryCancel();
      writer->Finish();
    }
    ASSERT_TRUE(BecomesIdle());
  }
  EXPECT_TRUE(server_->Stats().empty());
}

TEST_F(RpcTest, AnUploadPastTheLimitIsRefusedAsItArrives) {
  options_.hosting.limits.model_bytes = 1 << 20;
  options_.hosting.limits.warm_up_bytes = 1 << 20;
  Start();
  std::istringstream file(std::string(8 << 20, 'x'));
  EXPECT_TRUE(FailsWith(Client().ImportModel("m", file), StatusCode::kResourceExhausted,
                        "limit of 2097152 bytes"));
}

TEST_F(RpcTest, ADeadlineStopsTheWork) {
  Start();
  Create(TestModel("m", TestFamily::kSbn));
  Train("m", 0, 5);
  // Hours of sampling.
  v1::Rows rows;
  for (int batch = 0; batch < 500; ++batch) rows.MergeFrom(TestRows(batch));
  v1::InferOptions options;
  options.set_method(v1::METHOD_SAMPLING);
  options.set_effort(1'000'000);
  const client::Client impatient = Client().WithTimeout(std::chrono::milliseconds(200));
  EXPECT_EQ(impatient.Infer("m", rows, options).status().code(), StatusCode::kDeadlineExceeded);
  EXPECT_TRUE(BecomesIdle());
}

TEST_F(RpcTest, ASecondServerCannotShareThePortOrTheDirectory) {
  Start();
  EXPECT_TRUE(FailsWith(Server::Start(options_), StatusCode::kFailedPrecondition, "in use"));
  EXPECT_TRUE(FailsWith(Server::Start({.listen = AddressOf(*server_)}), StatusCode::kUnavailable,
                        "cannot listen"));
}

TEST_F(RpcTest, ASecondServerCannotTakeAUnixSocket) {
  const std::string socket = "unix:" + dir_ / "socket";
  server_ = Server::Start({.listen = socket}).value();
  EXPECT_TRUE(FailsWith(Server::Start({.listen = socket}), StatusCode::kUnavailable, "in use"));
  EXPECT_OK(CheckHealth(socket, 60));
}

TEST(Address, NeedsAPortInRangeAndLocalhostIsOneAddress) {
  EXPECT_EQ(AddressToBind("localhost:65535").value(), "127.0.0.1:65535");
  EXPECT_EQ(AddressToBind("[::1]:0").value(), "[::1]:0");
  for (const char* wrong : {"127.0.0.1:65536", "127.0.0.1:-1", "127.0.0.1", "[::1]"}) {
    EXPECT_TRUE(FailsWith(AddressToBind(wrong), StatusCode::kInvalidArgument, "port")) << wrong;
  }
}

TEST_F(RpcTest, ReadinessFollowsRecoveryAndCallsWaitForIt) {
  options_.health_listen = "127.0.0.1:0";
  Start();
  Create(TestModel("m"));
  const uint64_t version = Train("m", 0, 5);
  server_ = nullptr;
  disk_.Inject(Fault::kStall, "");
  Start();
  const std::string health = absl::StrCat("127.0.0.1:", server_->health_port());
  EXPECT_TRUE(FailsWith(CheckHealth(health, 60), StatusCode::kUnavailable, "not ready"));
  EXPECT_EQ(Client().WithTimeout(std::chrono::milliseconds(20)).GetModel("m").status().code(),
            StatusCode::kDeadlineExceeded);
  disk_.Heal();
  EXPECT_EQ(Client().Infer("m", TestRows(0)).value().version(), version);
  EXPECT_TRUE(Eventually([&] { return CheckHealth(health, 60).ok(); }));
  EXPECT_OK(CheckHealth(AddressOf(*server_), 60));
  EXPECT_EQ(client::Client::Connect(health)->GetModel("m").status().code(),
            StatusCode::kUnimplemented);
}

TEST_F(RpcTest, AnEmbeddedServerHasNoPortAndIsReadyAtOnce) {
  server_ = Server::Start({}).value();
  channel_ = server_->InProcessChannel();
  EXPECT_TRUE(server_->ready());
  EXPECT_EQ(server_->port(), 0);
  Create(TestModel("m"));
  Train("m", 0, 10);
  EXPECT_TRUE(File("m") == ExpectedFile(TestModel("m"), 10));
}

}  // namespace
}  // namespace beliefnet::server
