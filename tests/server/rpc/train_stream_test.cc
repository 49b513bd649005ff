// The Train stream, driven through a bare stub.

#include <atomic>
#include <thread>

#include "beliefnet/v1/training_service.grpc.pb.h"
#include "tests/server/rpc/rpc_fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;

class TrainCall {
 public:
  explicit TrainCall(const std::shared_ptr<grpc::Channel>& channel)
      : stream_(v1::TrainingService::NewStub(channel)->Train(&context_)) {}

  bool Write(const v1::TrainRequest& request) { return stream_->Write(request); }
  bool Read() { return stream_->Read(&response); }
  bool Exchange(const v1::TrainRequest& request) { return Write(request) && Read(); }
  void Close() { stream_->WritesDone(); }
  void Cancel() { context_.TryCancel(); }
  absl::Status Finish() {
    while (Read()) ++drained;
    return FromGrpc(stream_->Finish());
  }

  v1::TrainResponse response;
  uint64_t drained = 0;

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::TrainRequest, v1::TrainResponse>> stream_;
};

v1::TrainRequest Batch(uint64_t index) { return TestBatch(index, "models/m"); }

class TrainStreamTest : public RpcTest {
 protected:
  void StartWithModel() {
    Start();
    Create(TestModel("m"));
    ASSERT_TRUE(BecomesIdle());
  }

  v1::Model::State State() const { return Client().GetModel("m").value().state(); }

  // Writes until the server has taken nothing for a while, and returns the writing thread.
  static std::jthread WriteUntilStalled(TrainCall& call, const v1::TrainRequest& request,
                                        std::atomic<int>& written) {
    std::jthread writer([&] {
      while (call.Write(request)) ++written;
    });
    EXPECT_TRUE(Eventually([&] {
      const int before = written;
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      return before > 0 && written == before;
    }));
    return writer;
  }
};

TEST_F(TrainStreamTest, AnswersEachBatchInOrderAndSkipsWhatItHas) {
  StartWithModel();
  TrainCall call(channel_);
  for (const uint64_t index : {0, 1, 2, 1, 3}) {
    ASSERT_TRUE(call.Write(index == 0 ? Batch(0) : TestBatch(index)));
  }
  for (const uint64_t batches : {1, 2, 3, 3, 4}) {
    ASSERT_TRUE(call.Read());
    EXPECT_EQ(call.response.offset(), batches * kTestBatchRows - 1);
  }
  call.Close();
  EXPECT_OK(call.Finish());
  const ModelStats stats = server_->Stats().front();
  EXPECT_EQ(stats.accepted_rows, 4 * kTestBatchRows);
  EXPECT_EQ(stats.skipped_rows, kTestBatchRows);
}

TEST_F(TrainStreamTest, OnlyACleanCloseEndsWarmUp) {
  options_.max_message_bytes = 10'000;
  StartWithModel();
  for (int round = 0; round < 40; ++round) {
    TrainCall call(channel_);
    ASSERT_TRUE(call.Exchange(Batch(0)));
    v1::TrainRequest bad = Batch(1);
    if (round == 0) {
      bad.mutable_rows()->mutable_tokens()->mutable_rows(0)->add_tokens("caf\xe9");
      call.Write(bad);
      EXPECT_TRUE(FailsWith(call.Finish(), StatusCode::kInvalidArgument, "UTF-8"));
    } else if (round < 3) {
      bad.mutable_position()->set_writer(std::string(20'000, 'x'));
      call.Write(bad);
      if (round == 1) call.Close();
      EXPECT_TRUE(FailsWith(call.Finish(), StatusCode::kResourceExhausted, "10000"));
    } else {
      call.Cancel();
      EXPECT_EQ(call.Finish().code(), StatusCode::kCancelled);
    }
    ASSERT_TRUE(BecomesIdle());
    ASSERT_EQ(State(), v1::Model::STATE_WARMING_UP) << round;
  }
  TrainCall call(channel_);
  ASSERT_TRUE(call.Write(Batch(1)));
  call.Close();
  EXPECT_OK(call.Finish());
  EXPECT_OK(Client().Infer("m", TestRows(0)));
}

TEST_F(TrainStreamTest, AFailureEndsTheCallWhileTheClientWaits) {
  StartWithModel();
  TrainCall call(channel_);
  v1::TrainRequest malformed = Batch(1);
  malformed.mutable_rows()->add_ids("one id for sixteen rows");
  ASSERT_TRUE(call.Write(Batch(0)));
  call.Write(malformed);
  call.Write(Batch(2));
  EXPECT_TRUE(FailsWith(call.Finish(), StatusCode::kInvalidArgument, "ids"));
  EXPECT_EQ(call.drained, 1);
  EXPECT_TRUE(File("m") == ExpectedFile(TestModel("m"), 1));
}

TEST_F(TrainStreamTest, AStreamServesOneModelThatExists) {
  StartWithModel();
  TrainCall unknown(channel_);
  unknown.Write(TestBatch(0, "models/none"));
  EXPECT_TRUE(FailsWith(unknown.Finish(), StatusCode::kNotFound, "models/none"));
  TrainCall wandering(channel_);
  ASSERT_TRUE(wandering.Exchange(Batch(0)));
  wandering.Write(TestBatch(1, "models/other"));
  EXPECT_TRUE(FailsWith(wandering.Finish(), StatusCode::kInvalidArgument, "another model"));
  TrainCall silent(channel_);
  silent.Close();
  EXPECT_OK(silent.Finish());
}

TEST_F(TrainStreamTest, AFullQueueStallsTheSender) {
  options_.hosting.queue_bytes = 500'000;
  StartWithModel();
  disk_.Inject(Fault::kStall, "");
  v1::TrainRequest request = Batch(0);
  for (uint64_t row = 0; row < kTestBatchRows; ++row) {
    request.mutable_rows()->add_ids(std::string(6000, 'x'));
  }
  TrainCall call(channel_);
  std::atomic<int> written = 0;
  const std::jthread writer = WriteUntilStalled(call, request, written);
  EXPECT_TRUE(Eventually([&] { return server_->Stats().front().queued_bytes >= 500'000; }));
  EXPECT_LT(server_->Stats().front().queued_bytes, 600'000);
  const int stalled_at = written;
  disk_.Heal();
  for (int read = 0; read <= stalled_at + 1; ++read) EXPECT_TRUE(call.Read());
  call.Cancel();
}

TEST_F(TrainStreamTest, AClientThatStopsReadingStallsOnlyItself) {
  StartWithModel();
  // Each answer repeats the long id of a bad row.
  v1::TrainRequest request;
  request.set_model("models/m");
  request.mutable_rows()->add_ids(std::string(100'000, 'x'));
  v1::TokenRow& row = *request.mutable_rows()->mutable_tokens()->add_rows();
  row.add_tokens("word");
  row.add_counts(-1);
  TrainCall deaf(channel_);
  std::atomic<int> written = 0;
  const std::jthread writer = WriteUntilStalled(deaf, request, written);

  const uint64_t version = Train("m", 0, 10);
  EXPECT_OK(Client().Infer("m", TestRows(0), {}, version));
  EXPECT_OK(Client().DeleteModel("m"));
  EXPECT_LT(written, 2000);
  deaf.Cancel();
}

TEST_F(TrainStreamTest, CallsInProgressAreLimited) {
  options_.max_streams = 1;
  StartWithModel();
  TrainCall call(channel_);
  ASSERT_TRUE(call.Exchange(Batch(0)));
  EXPECT_TRUE(FailsWith(Client().GetModel("m"), StatusCode::kUnavailable, "limit of 1 calls"));
  call.Close();
  EXPECT_OK(call.Finish());
  EXPECT_TRUE(Eventually([&] { return Client().GetModel("m").ok(); }));
}

TEST_F(TrainStreamTest, ShutdownAcknowledgesWhatItTookAndIsNoFlush) {
  options_.drain_seconds = 600;
  StartWithModel();
  disk_.Inject(Fault::kStall, "");
  TrainCall call(channel_);
  ASSERT_TRUE(call.Write(Batch(0)));
  ASSERT_TRUE(Eventually([&] { return disk_.struck(); }));
  std::jthread stopper([&] { server_->Shutdown(); });
  EXPECT_TRUE(Eventually([&] { return absl::IsUnavailable(Client().GetModel("m").status()); }));
  EXPECT_FALSE(server_->ready());
  disk_.Heal();
  EXPECT_TRUE(FailsWith(call.Finish(), StatusCode::kUnavailable, "shutting down"));
  EXPECT_EQ(call.drained, 1);
  stopper.join();
  Start();
  EXPECT_TRUE(File("m") == ExpectedFile(TestModel("m"), 1));
}

}  // namespace
}  // namespace beliefnet::server
