#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "beliefnet/v1/model_service.grpc.pb.h"
#include "tests/server/rpc/rpc_fixture.h"

namespace beliefnet::server {
namespace {

class ReplicaTest : public RpcTest {
 protected:
  // A socket in the test's own folder keeps its address while the trainer is down.
  ReplicaTest() { options_.listen = "unix:" + dir_ / "socket"; }

  void StartTrainer() {
    server_ = Server::Start(options_).value();
    channel_ = server_->InProcessChannel();
  }

  void StartReplica() {
    replica_ =
        Server::Start({.follow = {.address = options_.listen, .interval_seconds = 0.01}}).value();
  }

  absl::StatusOr<v1::InferResponse> AskReplica() const {
    return client::Client(replica_->InProcessChannel()).Infer("m", TestRows(99));
  }

  bool ComesToAnswerAsTheTrainer() const {
    const std::string expected = Client().Infer("m", TestRows(99)).value().SerializeAsString();
    return Eventually([&] {
      const absl::StatusOr<v1::InferResponse> answer = AskReplica();
      return answer.ok() && answer->SerializeAsString() == expected;
    });
  }

  std::unique_ptr<Server> replica_;
};

TEST_F(ReplicaTest, FollowsTrainingPinsRollBacksAndDeletion) {
  StartTrainer();
  StartReplica();
  Create(TestModel("m"));
  const uint64_t early = Train("m", 0, 5);
  ASSERT_OK(Client().CreateCheckpoint("m"));
  EXPECT_TRUE(ComesToAnswerAsTheTrainer());
  Train("m", 5, 10);
  EXPECT_TRUE(ComesToAnswerAsTheTrainer());
  ASSERT_OK(Client().PinModel("m", early));
  EXPECT_TRUE(ComesToAnswerAsTheTrainer());
  EXPECT_EQ(AskReplica().value().version(), early);
  ASSERT_OK(Client().PinModel("m", std::nullopt));
  ASSERT_OK(Client().RollBackModel("m", early));
  EXPECT_TRUE(ComesToAnswerAsTheTrainer());
  ASSERT_OK(Client().DeleteModel("m"));
  EXPECT_TRUE(Eventually([&] { return absl::IsNotFound(AskReplica().status()); }));
}

TEST_F(ReplicaTest, FollowsAModelThatWasMadeAnewWithOtherValuesWhileItWasNotLooking) {
  StartTrainer();
  StartReplica();
  const std::string address = options_.listen;
  for (const double value : {0.3, 0.6}) {
    options_.listen = "unix:" + dir_ / "elsewhere";
    server_ = nullptr;
    StartTrainer();
    Client().DeleteModel("m").IgnoreError();
    v1::CreateModelRequest request = TestGraphModel("m");
    request.mutable_spec()->mutable_graph()->mutable_edges(0)->set_value(value);
    Create(request);
    options_.listen = address;
    server_ = nullptr;
    StartTrainer();
    EXPECT_TRUE(ComesToAnswerAsTheTrainer());
  }
}

TEST_F(ReplicaTest, IsReadyOnlyWithItsModelsAndOutlivesTheTrainer) {
  StartTrainer();
  Create(TestModel("m"));
  const uint64_t version = Train("m", 0, 5);
  server_ = nullptr;
  StartReplica();
  EXPECT_FALSE(replica_->ready());
  StartTrainer();
  ASSERT_TRUE(Eventually([&] { return replica_->ready(); }));
  server_ = nullptr;
  EXPECT_EQ(AskReplica().value().version(), version);
  EXPECT_TRUE(replica_->ready());
  StartTrainer();
  Train("m", 5, 7);
  EXPECT_TRUE(ComesToAnswerAsTheTrainer());
}

// Lists one model, and breaks off each export of it after a slow first chunk.
class BrokenExports final : public v1::ModelService::Service {
 public:
  grpc::Status ListModels(grpc::ServerContext*, const v1::ListModelsRequest*,
                          v1::ListModelsResponse* response) override {
    response->add_models()->set_name("models/m");
    ++listings;
    return grpc::Status::OK;
  }

  grpc::Status ExportModel(grpc::ServerContext*, const v1::ExportModelRequest*,
                           grpc::ServerWriter<v1::ExportModelResponse>* writer) override {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    writer->Write({});
    return {grpc::StatusCode::UNAVAILABLE, "gone"};
  }

  std::atomic<int> listings = 0;
};

TEST_F(ReplicaTest, IsNotReadyWhileItWaitsToRepeatABrokenCopy) {
  BrokenExports service;
  const auto trainer = grpc::ServerBuilder()
                           .AddListeningPort(options_.listen, grpc::InsecureServerCredentials())
                           .RegisterService(&service)
                           .BuildAndStart();
  StartReplica();
  EXPECT_TRUE(Eventually([&] { return service.listings > 5; }));
  EXPECT_FALSE(replica_->ready());
  replica_ = nullptr;
}

TEST_F(ReplicaTest, ReachesLoopbackWithoutTheProxy) {
  options_.listen = "127.0.0.1:0";
  StartTrainer();
  // The trainer is no proxy, so nothing gets through it.
  setenv("grpc_proxy", ("http://" + AddressOf(*server_)).c_str(), 1);
  setenv("no_grpc_proxy", "", 1);
  const absl::Cleanup restore = [] {
    unsetenv("grpc_proxy");
    unsetenv("no_grpc_proxy");
  };
  replica_ = Server::Start({.follow = {.address = AddressOf(*server_)}}).value();
  EXPECT_TRUE(Eventually([&] { return replica_->ready(); }));
}

TEST_F(ReplicaTest, HasNoDataDirectory) {
  options_.follow.address = options_.listen;
  EXPECT_TRUE(FailsWith(Server::Start(options_), absl::StatusCode::kInvalidArgument, "--data-dir"));
}

}  // namespace
}  // namespace beliefnet::server
