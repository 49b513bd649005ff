// The training stream against a scripted server, which fails where a test tells it to.

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "beliefnet/client.h"
#include "beliefnet/v1/training_service.grpc.pb.h"
#include "tests/eventually.h"
#include "tests/status_matchers.h"

namespace beliefnet::client {
namespace {

using absl::StatusCode;
using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::StartsWith;

const grpc::Status kLost(grpc::StatusCode::UNAVAILABLE, "gone");

// Stores the first id of each row past its source's offset, as the real server would learn it.
class ScriptedService : public v1::TrainingService::Service {
 public:
  grpc::Status Train(grpc::ServerContext*,
                     grpc::ServerReaderWriter<v1::TrainResponse, v1::TrainRequest>* call) override {
    for (v1::TrainRequest request; call->Read(&request);) {
      if (grpc::Status status = before_storing(); !status.ok()) return status;
      const v1::TrainResponse response = Store(request);
      if (grpc::Status status = before_answering(); !status.ok()) return status;
      call->Write(response);
    }
    return grpc::Status::OK;
  }

  std::function<grpc::Status()> before_storing = [] { return grpc::Status::OK; };
  std::function<grpc::Status()> before_answering = before_storing;
  bool warming_up = false;
  std::vector<v1::TrainRequest> requests;
  std::vector<uint32_t> learned;

 private:
  v1::TrainResponse Store(const v1::TrainRequest& request) {
    const std::lock_guard lock(mutex_);
    requests.push_back(request);
    const v1::Position& position = request.position();
    uint64_t& next = next_offsets_[position.source()];
    v1::TrainResponse response;
    for (size_t i = 0; i < RowCount(request.rows()); ++i) {
      const uint64_t offset =
          position.offsets().empty() ? position.first_offset() + i : position.offsets(i);
      if (request.has_position() && offset < next) {
        response.set_skipped_rows(response.skipped_rows() + 1);
        continue;
      }
      next = offset + 1;
      learned.push_back(request.rows().sparse().feature_ids(i));
      response.set_accepted_rows(response.accepted_rows() + 1);
    }
    warming_up = warming_up && !request.flush();
    response.set_warming_up(warming_up);
    response.set_version(requests.size());
    return response;
  }

  std::mutex mutex_;
  std::map<std::string, uint64_t> next_offsets_;
};

// Rows `first` up to `first + count`, each of which holds its own number.
v1::Rows Numbered(uint32_t first, uint32_t count) {
  v1::Rows rows;
  for (uint32_t id = first; id < first + count; ++id) AddSparseRow({id}, {}, rows);
  return rows;
}

class TrainingStreamTest : public testing::Test {
 protected:
  TrainingStream Open(TrainingOptions options = {}) {
    return Client(server_->InProcessChannel({})).OpenTrainingStream("m", std::move(options));
  }

  ScriptedService service_;
  std::unique_ptr<grpc::Server> server_ =
      grpc::ServerBuilder().RegisterService(&service_).BuildAndStart();
};

TEST_F(TrainingStreamTest, EachRowCountsOnceInOrderWhereverTheConnectionBreaks) {
  std::mt19937 random(7);
  service_.before_storing = [&] { return random() % 8 == 0 ? kLost : grpc::Status::OK; };
  service_.before_answering = service_.before_storing;
  std::vector<uint64_t> first_rows;
  TrainingStream stream = Open({
      .window_batches = 5,
      .on_acknowledged = [&](const auto&, uint64_t first_row) { first_rows.push_back(first_row); },
  });
  std::vector<uint64_t> sent_first_rows;
  for (uint32_t row = 0; row < 300; row += 3) {
    sent_first_rows.push_back(row);
    ASSERT_OK(stream.Send(Numbered(row, 3)));
  }
  ASSERT_OK_AND_ASSIGN(const TrainingSummary summary, stream.Finish());

  std::vector<uint32_t> every_row(300);
  std::iota(every_row.begin(), every_row.end(), 0);
  EXPECT_EQ(service_.learned, every_row);
  EXPECT_EQ(first_rows, sent_first_rows);
  EXPECT_GT(summary.reconnections, 5);
  EXPECT_GT(summary.skipped_rows, 0);
  EXPECT_EQ(summary.accepted_rows + summary.skipped_rows, 300);
  EXPECT_EQ(service_.requests.front().position().writer(),
            service_.requests.back().position().writer());
}

TEST_F(TrainingStreamTest, AnonymousStreamsDoNotSkipEachOthersRows) {
  for (int i = 0; i < 2; ++i) {
    TrainingStream stream = Open();
    ASSERT_OK(stream.Send(Numbered(0, 2)));
    ASSERT_OK(stream.Finish());
    EXPECT_THAT(service_.requests.back().position().source(), StartsWith("auto/"));
  }
  EXPECT_THAT(service_.learned, ElementsAre(0, 1, 0, 1));
}

TEST_F(TrainingStreamTest, ANamedSourceResumesAndTakesExplicitOffsets) {
  TrainingStream first = Open({.source = "file"});
  ASSERT_OK(first.Send(Numbered(0, 2)));
  ASSERT_OK(first.Finish());
  TrainingStream second = Open({.source = "file", .first_offset = 1});
  ASSERT_OK(second.Send(Numbered(1, 2)));
  ASSERT_OK(second.Send(Numbered(3, 2), {.offsets = {10, 20}}));
  ASSERT_OK(second.Send(Numbered(5, 1)));
  ASSERT_OK_AND_ASSIGN(const TrainingSummary summary, second.Finish());
  EXPECT_EQ(summary.skipped_rows, 1);
  EXPECT_THAT(service_.learned, ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_EQ(service_.requests.back().position().first_offset(), 21);
}

TEST_F(TrainingStreamTest, ALargeBatchSharesItsScheduleAndFlushesLast) {
  TrainingStream stream = Open({.chunk = {.rows = 2}});
  BatchOptions options = {.flush = true};
  options.schedule.set_progress(0.5);
  options.schedule.set_end_progress(1);
  ASSERT_OK(stream.Send(Numbered(0, 4), options));
  ASSERT_OK(stream.Finish());
  ASSERT_EQ(service_.requests.size(), 2);
  EXPECT_EQ(service_.requests[0].schedule().end_progress(), 0.75);
  EXPECT_EQ(service_.requests[1].schedule().progress(), 0.75);
  EXPECT_EQ(service_.requests[1].schedule().end_progress(), 1);
  EXPECT_FALSE(service_.requests[0].flush());
  EXPECT_TRUE(service_.requests[1].flush());
}

TEST_F(TrainingStreamTest, FinishEndsWarmUpEvenIfTheConnectionBreaksThen) {
  service_.warming_up = true;
  int batches = 0;
  service_.before_storing = [&] { return ++batches == 2 ? kLost : grpc::Status::OK; };
  TrainingStream stream = Open();
  ASSERT_OK(stream.Send(Numbered(0, 1)));
  ASSERT_OK(stream.Finish());
  EXPECT_FALSE(service_.warming_up);
  EXPECT_TRUE(FailsWith(stream.Send(Numbered(1, 1)), StatusCode::kFailedPrecondition, "finished"));
}

TEST_F(TrainingStreamTest, AFullWindowStallsTheSenderUntilCancel) {
  std::atomic<bool> released = false;
  service_.before_answering = [&] {
    EXPECT_TRUE(Eventually([&] { return released.load(); }));
    return kLost;
  };
  TrainingStream stream = Open({.window_batches = 3});
  std::atomic<int> queued = 0;
  absl::Status status;
  std::thread sender([&] {
    while ((status = stream.Send(Numbered(0, 1))).ok()) ++queued;
  });
  EXPECT_TRUE(Eventually([&] { return queued >= 3; }));
  std::this_thread::sleep_for(milliseconds(20));
  stream.Cancel();
  sender.join();
  released = true;
  server_->Shutdown();
  EXPECT_EQ(queued, 3);
  EXPECT_TRUE(absl::IsCancelled(status)) << status;
}

TEST_F(TrainingStreamTest, OtherErrorsEndTheStreamAtOnce) {
  int calls = 0;
  service_.before_storing = [&] {
    ++calls;
    return grpc::Status(grpc::StatusCode::ABORTED, "fenced");
  };
  TrainingStream stream = Open();
  ASSERT_OK(stream.Send(Numbered(0, 1)));
  EXPECT_TRUE(FailsWith(stream.Finish(), StatusCode::kAborted, "fenced"));
  EXPECT_TRUE(FailsWith(stream.Send(Numbered(1, 1)), StatusCode::kAborted, "fenced"));
  EXPECT_EQ(calls, 1);
}

TEST_F(TrainingStreamTest, GivesUpOnAServerThatStaysAway) {
  service_.before_storing = [] { return kLost; };
  int losses = 0;
  TrainingStream stream =
      Open({.reconnect_for = milliseconds(40), .on_reconnect = [&](const auto&) { ++losses; }});
  ASSERT_OK(stream.Send(Numbered(0, 1)));
  EXPECT_TRUE(FailsWith(stream.Finish(), StatusCode::kUnavailable, "gone"));
  EXPECT_EQ(losses, 1);
}

TEST_F(TrainingStreamTest, WithoutReconnectionThereIsNoSourceAndABadBatchIsHarmless) {
  TrainingStream stream = Open({.reconnect_for = milliseconds(0)});
  EXPECT_TRUE(FailsWith(stream.Send(Numbered(0, 2), {.offsets = {1}}), StatusCode::kInvalidArgument,
                        "1 offsets for 2 rows"));
  ASSERT_OK(stream.Send(Numbered(0, 1)));
  ASSERT_OK(stream.Finish());
  EXPECT_FALSE(service_.requests.at(0).has_position());
}

}  // namespace
}  // namespace beliefnet::client
