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

TEST_F(ReplicaTest, HasNoDataDirectory) {
  options_.follow.address = options_.listen;
  EXPECT_TRUE(FailsWith(Server::Start(options_), absl::StatusCode::kInvalidArgument, "--data-dir"));
}

}  // namespace
}  // namespace beliefnet::server
